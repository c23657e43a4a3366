"""The names of objects in S3. Cheap to import."""

import re

from shardsmith.core.errors import ShardsmithError

SCHEME = "s3://"
_SIGNED = re.compile(r"[?&](x-amz-[\w-]+|awsaccesskeyid|signature|(access|secret)_?key\w*|\w*token)=", re.IGNORECASE)


def is_s3(name: object) -> bool:
    return isinstance(name, str) and name[: len(SCHEME)].lower() == SCHEME


def parse(url: str) -> tuple[str, str]:
    """The bucket and the key, which is taken as it stands. No message repeats a URL that may hold a secret."""
    bucket, _, key = url[len(SCHEME) :].partition("/")
    if "@" in bucket or (":" in bucket and "@" in key) or _SIGNED.search(url):
        raise ShardsmithError(
            "An s3:// URL holds credentials, which would end up in logs. Write it as s3://bucket/prefix, and set "
            "AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_PROFILE."
        )
    if not re.fullmatch(r"[\w.-]+", bucket, re.ASCII):
        raise ShardsmithError(
            "An s3:// URL does not start with the name of a bucket. Write it as s3://bucket/prefix; "
            "a server other than Amazon's goes in AWS_ENDPOINT_URL."
        )
    return bucket, key


def as_folder(url: str) -> str:
    """The one spelling of a prefix, with a slash at its end."""
    bucket, key = parse(url)
    return f"{SCHEME}{bucket}/{key}".rstrip("/") + "/"


_CREDENTIALS = re.compile(
    # In Azure's URLs, what comes before the @ is a container.
    r"(?<!\baz)(?<!\babfs)(?<!\babfss)://[^/]*@|://[^/]*:(?!\d+/).*@|://.*[?&][\w-]*"
    r"(?:signature|credential|token|key|keyid|sig|auth|authorization|jwt|secret|password|passwd|pwd|hmac)=",
    re.IGNORECASE,
)
CREDENTIALS_CURE = (
    "Take them out, and give them as AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, AWS_PROFILE or HF_TOKEN in the "
    "environment, or for a web server in ~/.netrc"
)


def has_credentials(text: str) -> bool:
    """Return whether it has a URL with a login or a signed query."""
    return ("@" in text or "=" in text) and bool(_CREDENTIALS.search(text))


def is_web(path: str) -> bool:
    return path[:8].lower().startswith(("http://", "https://"))


def without_query(path: str) -> str:
    """In any path but a web server's, a question mark is part of a name."""
    return path.partition("?")[0] if "?" in path and is_web(path) else path
