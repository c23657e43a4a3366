"""The connection to S3, and its faults as messages. All settings are AWS's own: variables, profiles and roles."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any
from urllib.parse import urlsplit

from shardsmith.errors import ShardsmithError

ATTEMPTS = 8
"""Unless AWS_MAX_ATTEMPTS or the profile says otherwise."""

_KEYS = "Check AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_PROFILE"
_DENIED = "access is denied", f"{_KEYS}, and their permissions"
_MISSING = "no such object", "Check the URL"
_CHANGED = "changed while it was being read", "Run again once it stays as it is"
_ANSWERS = {
    "NoSuchBucket": ("no such bucket", "Create it, or check its name and AWS_ENDPOINT_URL"),
    "InvalidAccessKeyId": ("the server does not know the access key", _KEYS),
    "SignatureDoesNotMatch": ("the secret key is wrong", _KEYS),
    "ExpiredToken": ("the credentials have expired", "Renew them and run again; finished work is kept"),
    "RequestTimeTooSkewed": ("this machine's clock is far from the server's", "Set it"),
    **{"AccessDenied": _DENIED, "403": _DENIED, "NoSuchKey": _MISSING, "404": _MISSING},
    **{"PreconditionFailed": _CHANGED, "412": _CHANGED},
}
_AGAIN = "Run again when it is back; finished work is kept"


class S3Error(ShardsmithError):
    pass


class Missing(S3Error):
    """The bucket may be there, but the object is not."""


def client() -> Any:
    """A forked process must not share its parent's connections, and the settings may change between calls."""
    return _client(os.getpid(), tuple((name, os.environ[name]) for name in os.environ if name.startswith("AWS_")))


@cache
def _client(process: int, settings: tuple[tuple[str, str], ...]) -> Any:
    import botocore.session
    from botocore.config import Config

    session = botocore.session.get_session()
    if (found := session.get_credentials()) and not f"{found.access_key}{found.token}".isprintable():
        raise ValueError  # such as a line end that was pasted with it, which would pass for a fault of the network
    config = Config(
        retries={"mode": "standard", "total_max_attempts": session.get_config_variable("max_attempts") or ATTEMPTS},
        connect_timeout=10,
        # The signature covers an upload's SHA-256, which every server checks. Many refuse the newer checksums.
        s3={"payload_signing_enabled": True},
        request_checksum_calculation="when_required",
        response_checksum_validation="when_required",
        signature_version=None if found else botocore.UNSIGNED,
    )
    s3 = session.create_client("s3", region_name=os.environ.get("AWS_REGION"), config=config)
    s3.meta.events.register("before-parse.s3.ListObjectsV2", _take_listing)
    return s3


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
        {"Key": own.findtext(key), "Size": int(own.findtext(size, "0")), "ETag": own.findtext(etag)}
        for own in page.findall(entry)
    ]
    page[:] = [child for child in page if child.tag != entry]
    response_dict["body"] = ElementTree.tostring(page)


@contextmanager
def connected(url: str) -> Iterator[Any]:
    """Yield the client. Neither the library's words nor the server's are passed on, as they may quote a credential."""
    from botocore import exceptions
    from botocore.parsers import ResponseParserError

    try:
        s3 = client()
    except exceptions.ProfileNotFound:
        raise S3Error(f"{url}: there is no such AWS profile. Check AWS_PROFILE.") from None
    except (exceptions.BotoCoreError, exceptions.ClientError, ValueError) as error:
        raise S3Error(
            f"{url}: the AWS settings cannot be used ({type(error).__name__}). {_KEYS}, and that AWS_ENDPOINT_URL, "
            "if set, is like https://host:port."
        ) from None
    try:
        yield s3
    except exceptions.ClientError as error:
        code = error.response.get("Error", {}).get("Code")
        answer = _ANSWERS.get(code, (f"the server answers {code!r}", "Put that right and run again"))
        raise (Missing if answer is _MISSING else S3Error)(f"{url}: {answer[0]}. {answer[1]}.") from None
    except exceptions.SSLError:
        raise S3Error(f"{url}: no TLS connection to {_host(s3)}. Check AWS_ENDPOINT_URL and AWS_CA_BUNDLE.") from None
    except (exceptions.ConnectionError, exceptions.HTTPClientError, exceptions.IncompleteReadError):
        raise S3Error(f"{url}: the server {_host(s3)} does not answer, or broke off. {_AGAIN}.") from None
    except ResponseParserError:
        raise S3Error(f"{url}: {_host(s3)} does not answer as an S3 server does. Check AWS_ENDPOINT_URL.") from None
    except exceptions.BotoCoreError as error:
        raise S3Error(f"{url}: the request cannot be made ({type(error).__name__}). {_KEYS}.") from None


def _host(s3: Any) -> str:
    return str(urlsplit(s3.meta.endpoint_url).netloc.rpartition("@")[2])
