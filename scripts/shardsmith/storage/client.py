"""The connection to S3, and its faults as messages. All settings are AWS's own: variables, profiles and roles."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any, NamedTuple

from shardsmith.core.errors import ShardsmithError
from shardsmith.storage.outages import Patience, Server, is_untrusted

_KEYS = "Check AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_PROFILE"
_PERMISSIONS = f"{_KEYS}, and their permissions; a requester-pays bucket needs AWS_REQUEST_PAYER=requester"
_EXPIRED = "the credentials have expired", "Renew them and run again; finished work is kept"
_ANSWERS = {
    "NoSuchBucket": ("no such bucket", "Create it, or check its name and AWS_ENDPOINT_URL"),
    "InvalidAccessKeyId": ("the server does not know the access key", _KEYS),
    "SignatureDoesNotMatch": ("the secret key is wrong", _KEYS),
    "InvalidToken": ("the session token is not valid", "Check AWS_SESSION_TOKEN"),
    "ExpiredToken": _EXPIRED,
    "TokenRefreshRequired": _EXPIRED,
    "RequestTimeTooSkewed": ("this machine's clock is far from the server's", "Set it"),
    "PreconditionFailed": ("changed while it was being read", "Run again once it stays as it is"),
}
_CODES = {"403": "AccessDenied", "404": "NoSuchKey", "412": "PreconditionFailed"}
"""For replies without a body, where botocore gives the status as the code."""
_PASSING_STATUSES = {408, 429, 500, 502, 503, 504}
_PASSING_CODES = {"RequestTimeout", "SlowDown", "Throttling", "ThrottlingException", "OperationAborted"}
_NO_TLS = "Check AWS_ENDPOINT_URL and AWS_CA_BUNDLE"


class S3Error(ShardsmithError):
    """A fault that waiting does not cure."""


class Missing(S3Error):
    """The bucket may be there, but the object is not."""


class Denied(S3Error):
    """The credentials do not allow the request."""


class Unexplained(S3Error):
    """The reply has a status but no error code, as any reply to HEAD."""


class ChecksumRequired(S3Error):
    """The bucket takes no upload without Content-MD5, as under Object Lock."""


class _Connection(NamedTuple):
    client: Any
    server: Server


def missing_or_denied(url: str) -> Denied:
    return Denied(
        f"{url}: no such object, or access is denied; without permission to list, S3 does not tell which. "
        f"Check the URL. {_PERMISSIONS}."
    )


def client() -> Any:
    return _connection().client


def _connection() -> _Connection:
    """A forked process must not share its parent's connections, and the settings may change between calls."""
    return _connect(os.getpid(), tuple((name, os.environ[name]) for name in os.environ if name.startswith("AWS_")))


@cache
def _connect(process: int, settings: tuple[tuple[str, str], ...]) -> _Connection:
    import botocore.session
    from botocore.config import Config

    session = botocore.session.get_session()
    if (found := session.get_credentials()) and not f"{found.access_key}{found.token}".isprintable():
        raise ValueError  # such as a line end that was pasted with it, which would pass for a fault of the network
    config = Config(
        # `Attempts` retries instead, since botocore counts tries rather than time, and leaves out a download's body.
        retries={"mode": "standard", "total_max_attempts": 1},
        connect_timeout=10,
        # The signature covers an upload's SHA-256, which every server checks. Many refuse the newer checksums.
        s3={"payload_signing_enabled": True},
        request_checksum_calculation="when_required",
        response_checksum_validation="when_required",
        signature_version=None if found else botocore.UNSIGNED,
    )
    s3 = session.create_client("s3", region_name=os.environ.get("AWS_REGION"), config=config)
    s3.meta.events.register("before-parse.s3.ListObjectsV2", _take_listing)
    if payer := os.environ.get("AWS_REQUEST_PAYER"):
        if payer != "requester":
            raise S3Error("AWS_REQUEST_PAYER takes only the value `requester`. Set it to that, or unset it.")
        s3.meta.events.register("before-parameter-build.s3", _accept_charges)
    attempts = session.get_config_variable("max_attempts") or None
    return _Connection(s3, Server("the server", s3.meta.endpoint_url, "AWS_ENDPOINT_URL", attempts))


def _accept_charges(params: dict[str, Any], model: Any, **_: Any) -> None:
    if "RequestPayer" in model.input_shape.members:
        params["RequestPayer"] = "requester"


def _take_listing(response_dict: dict[str, Any], customized_response_dict: dict[str, Any], **_: Any) -> None:
    """botocore's own parser takes four times as long over the objects, mostly for fields that we do not use."""
    from xml.etree import ElementTree

    if response_dict["status_code"] != 200:
        return
    try:
        page = ElementTree.fromstring(response_dict["body"])
    except ElementTree.ParseError:
        return
    space = page.tag[: page.tag.find("}") + 1]
    key, size, etag, entry = (space + name for name in ("Key", "Size", "ETag", "Contents"))
    customized_response_dict["Contents"] = [
        {"Key": item.findtext(key), "Size": int(item.findtext(size, "0")), "ETag": item.findtext(etag)}
        for item in page.findall(entry)
    ]
    page[:] = [child for child in page if child.tag != entry]
    response_dict["body"] = ElementTree.tostring(page)


class Attempts:
    """The tries of one request. Neither the library's words nor the server's are passed on: they may quote a key."""

    def __init__(self, url: str) -> None:
        from botocore import exceptions

        try:
            self._client, self._server = _connection()
        except exceptions.ProfileNotFound:
            raise S3Error(f"{url}: there is no such AWS profile. Check AWS_PROFILE.") from None
        except (exceptions.BotoCoreError, exceptions.ClientError, ValueError) as error:
            raise S3Error(
                f"{url}: the AWS settings cannot be used ({type(error).__name__}). {_KEYS}, and that "
                "AWS_ENDPOINT_URL, if set, is like https://host:port."
            ) from None
        self._url, self.patience = url, Patience(url, self._server)
        self._may_renew = True

    @contextmanager
    def next(self) -> Iterator[Any]:
        """Yield the client. A fault that may pass ends the block with a pause, after which the caller tries again."""
        from botocore import exceptions
        from botocore.parsers import ResponseParserError
        from urllib3.exceptions import HTTPError  # botocore lets some through from a download's body

        url, host = self._url, self._server.host
        try:
            yield self._client
        except exceptions.ClientError as error:
            self._server.note_answer()
            code, status = error.response.get("Error", {}).get("Code"), _status(error.response)
            if code == "ExpiredToken" and self._may_renew:  # botocore now renews a role's credentials
                self._may_renew = False
            elif status in _PASSING_STATUSES or code in _PASSING_CODES:
                self.patience.wait(f"answers {code or str(status)!r}")
            else:
                raise _refusal(url, error.response) from None
        except exceptions.SSLError as error:
            if is_untrusted(error):
                raise S3Error(f"{url}: no TLS connection to {host}. {_NO_TLS}.") from None
            self.patience.wait("gives no TLS connection")
        except (exceptions.ConnectionError, exceptions.HTTPClientError, exceptions.IncompleteReadError, HTTPError):
            self.patience.wait("does not answer, or broke off")
        except ResponseParserError:
            raise S3Error(f"{url}: {host} does not answer as an S3 server does. Check AWS_ENDPOINT_URL.") from None
        except exceptions.BotoCoreError as error:
            raise S3Error(f"{url}: the request cannot be made ({type(error).__name__}). {_KEYS}.") from None
        else:
            self._server.note_answer()


def request(url: str, operation: str, **parameters: Any) -> Any:
    """Call a method of the client, waiting through an outage. `url` is for messages, and a `Body` is a file."""
    attempts = Attempts(url)
    while True:
        if "Body" in parameters:
            parameters["Body"].seek(0)
        with attempts.next() as s3:
            return getattr(s3, operation)(**parameters)


def _status(response: dict[str, Any]) -> int:
    return int(response.get("ResponseMetadata", {}).get("HTTPStatusCode", 0))


def _refusal(url: str, response: dict[str, Any]) -> S3Error:
    error = response.get("Error", {})
    code = _CODES.get(error.get("Code")) or error.get("Code") or str(_status(response))
    if code == "NoSuchKey":
        return Missing(f"{url}: no such object. Check the URL.")
    if code == "AccessDenied":
        return Denied(f"{url}: access is denied. {_PERMISSIONS}.")
    problem, cure = _ANSWERS.get(code, (f"the server answers {code!r}", "Put that right and run again"))
    # Amazon's code for this is the general InvalidRequest, so only the text tells.
    wants_checksum = _status(response) in (400, 411) and "content-md5" in str(error.get("Message")).lower()
    kind = ChecksumRequired if wants_checksum else Unexplained if code.isdecimal() else S3Error
    return kind(f"{url}: {problem}. {cure}.")
