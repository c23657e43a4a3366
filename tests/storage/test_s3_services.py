"""S3 as Amazon runs it: a real server, behind a gateway that adds the rule or the fault in question."""

import base64
import hashlib
import random
import re
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

import numpy as np
import pytest

import servers
import shardsmith
from servers import Refusal
from shardsmith import ShardsmithError
from shardsmith.core.errors import TransientError
from shardsmith.sources.listing import layout
from shardsmith.storage import s3 as client

CONTENT = random.Random(0).randbytes(3 << 20)
ROWS = np.arange(40 * 500, dtype=np.int32).reshape(40, 500)


def write_twice_and_read(url):
    """Makes every kind of request but those of an upload in parts."""
    for rows in ROWS, ROWS[:5]:
        with shardsmith.Writer(url, "mds", shard_size="60KB") as writer:
            writer.write({"tokens": rows})
    assert (np.stack([record["tokens"] for record in shardsmith.open(url)]) == ROWS[:5]).all()


def upload_in_parts(s3, tmp_path, monkeypatch):
    monkeypatch.setattr(client, "ONE_REQUEST", 1)
    monkeypatch.setattr(client, "PART", 5 << 20)
    (tmp_path / "file").write_bytes(CONTENT * 2)
    sent = client.upload(tmp_path / "file", s3.url(), "sum")
    assert sent.etag.endswith("-2") and s3.get(sent.url) == CONTENT * 2


def query(request):
    return {name: values[0] for name, values in parse_qs(urlsplit(request.path).query, keep_blank_values=True).items()}


@pytest.fixture
def secure(s3, tmp_path, monkeypatch):
    file, context = servers.certificate(tmp_path)
    with servers.Gateway(s3.port, context) as gateway:
        monkeypatch.setenv("AWS_ENDPOINT_URL", gateway.endpoint)
        monkeypatch.setenv("AWS_CA_BUNDLE", str(file))
        yield gateway
        gateway.shutdown()


def test_a_download_goes_on_after_a_damaged_tls_record(s3, secure):
    ranges = []

    def rule(request):
        if request.command == "GET":
            ranges.append(request.headers["Range"])
            request.garbles_at = {1: 1_500_000, 2: 10}.get(len(ranges))
        return request.forward()

    url, secure.rule = s3.url(), rule
    s3.put(url, CONTENT)
    assert client.read(url) == CONTENT
    assert len(ranges) == 3 and not ranges[1].startswith("bytes=0-")


def test_a_certificate_that_is_not_trusted_is_not_waited_for(s3, secure, monkeypatch):
    assert client.read("s3://bucket/ready") == b"ready"
    monkeypatch.delenv("AWS_CA_BUNDLE")
    monkeypatch.setenv("SHARDSMITH_PATIENCE", "5")
    with pytest.raises(ShardsmithError, match=r"no TLS connection.*AWS_CA_BUNDLE") as caught:
        client.read("s3://bucket/ready")
    assert not isinstance(caught.value, TransientError)


def test_expired_credentials_are_named_though_head_has_no_body(s3, gateway):
    def rule(request):
        raise Refusal(400, "ExpiredToken", "The provided token has expired.")

    gateway.rule = rule
    with pytest.raises(ShardsmithError, match="the credentials have expired"):
        shardsmith.open(s3.url())


@pytest.mark.parametrize(
    ("variable", "message"),
    [("AWS_SECRET_ACCESS_KEY", "the secret key is wrong"), ("AWS_ACCESS_KEY_ID", "does not know the access key")],
)
def test_wrong_keys_are_named_though_head_has_no_body(s3, relay, monkeypatch, variable, message):
    monkeypatch.setenv(variable, "wrong")
    with pytest.raises(ShardsmithError, match=message):
        shardsmith.open(s3.url())
    assert len(relay.requests) == 2


def hiding_what_is_missing(may_list):
    """Amazon answers 403 for a missing key unless the whole bucket may be listed."""

    def rule(request):
        reply = request.forward()
        if reply[0] in (404, 412) or ("list-type" in query(request) and not may_list):
            raise Refusal(403, "AccessDenied")
        return reply

    return rule


def test_permission_to_list_the_prefix_is_enough(s3, gateway):
    url, gateway.rule = s3.url(), hiding_what_is_missing(may_list=True)
    with pytest.raises(ShardsmithError, match=r"no manifest\.json here"):
        shardsmith.open(url)
    write_twice_and_read(url)


def test_without_permission_to_list_a_missing_key_is_not_just_called_denied(s3, gateway):
    url, gateway.rule = s3.url(), hiding_what_is_missing(may_list=False)
    s3.put(url, b"text")
    found = client.stat(url)
    s3.delete(url)
    for ask in lambda: client.stat(url), lambda: list(client.chunks(found)):
        with pytest.raises(ShardsmithError, match="no such object, or access is denied"):
            ask()


def test_an_object_that_is_listed_but_may_not_be_read_is_denied(gateway):
    def rule(request):
        if "list-type" not in query(request):
            raise Refusal(403, "AccessDenied")
        return request.forward()

    gateway.rule = rule
    with pytest.raises(ShardsmithError, match="ready: access is denied"):
        client.stat("s3://bucket/ready")


def test_a_requester_pays_only_after_agreeing(s3, gateway, tmp_path, monkeypatch):
    def rule(request):
        if request.headers["x-amz-request-payer"] != "requester":
            raise Refusal(403, "AccessDenied")
        return request.forward()

    gateway.rule = rule
    with pytest.raises(ShardsmithError, match="needs AWS_REQUEST_PAYER=requester"):
        client.read("s3://bucket/ready")
    monkeypatch.setenv("AWS_REQUEST_PAYER", "no")
    with pytest.raises(ShardsmithError, match="takes only the value"):
        client.read("s3://bucket/ready")
    monkeypatch.setenv("AWS_REQUEST_PAYER", "requester")
    write_twice_and_read(s3.url())
    upload_in_parts(s3, tmp_path, monkeypatch)
    assert {request.split()[0] for request in gateway.requests} == {"HEAD", "GET", "PUT", "POST", "DELETE"}


@pytest.mark.parametrize("in_parts", [False, True])
def test_object_lock_gets_its_checksum(s3, gateway, tmp_path, monkeypatch, in_parts):
    refused = []

    def rule(request):
        if request.command != "PUT" or request.headers["x-amz-copy-source"]:  # A copy has no body to check.
            return request.forward()
        if not request.headers["Content-MD5"]:
            refused.append(request.path)
            message = "Content-MD5 OR x-amz-checksum- HTTP header is required for requests with Object Lock parameters"
            raise Refusal(400, "InvalidRequest", message)
        if base64.b64decode(request.headers["Content-MD5"]) != md5(request.body):
            raise Refusal(400, "BadDigest")
        return request.forward()

    def md5(content):
        return hashlib.md5(content).digest()

    gateway.rule = rule
    monkeypatch.setattr(client, "_wanting_md5", set(), raising=False)
    upload_in_parts(s3, tmp_path, monkeypatch) if in_parts else write_twice_and_read(s3.url())
    assert len(refused) == 1


def test_s3_express_is_listed_by_folders(s3, gateway):
    bucket = "fast--use1-az4--x-s3"
    session = (
        "<CreateSessionResult><Credentials><SessionToken>token</SessionToken><SecretAccessKey>secret</SecretAccessKey>"
        "<AccessKeyId>key</AccessKeyId><Expiration>2999-01-01T00:00:00Z</Expiration></Credentials></CreateSessionResult>"
    )

    def rule(request):
        if "session" in query(request):
            return 200, {}, session.encode()
        if source := request.headers["x-amz-copy-source"]:  # A copy is signed with the keys, not with the session.
            request.headers.replace_header("x-amz-copy-source", source.replace(bucket, "bucket", 1))
        elif request.headers["x-amz-s3session-token"] != "token":
            raise Refusal(403, "AccessDenied")
        if query(request).get("prefix", "")[-1:] not in ("", "/"):
            raise Refusal(
                400, "InvalidRequest", "This bucket does not support a prefix that does not end in a delimiter."
            )
        request.path = request.path.replace(bucket, "bucket", 1)
        status, headers, body = request.forward()
        if "list-type" in query(request):  # its listings are not sorted
            entry = re.compile(rb"<Contents>.*?</Contents>", re.DOTALL)
            entries = entry.findall(body)
            body = entry.sub(lambda _: entries.pop(), body)
        return status, headers, body

    url, gateway.rule = s3.url(), rule
    for name in "part-1.txt", "part-2.txt", "other.txt":
        s3.put(f"{url}/{name}", b"text")
    url = url.replace("bucket", bucket)
    assert [file.name for file in layout.find(f"{url}/part-*.txt", Path("results"), "").files] == [
        "part-1.txt",
        "part-2.txt",
    ]
    assert [found.url for found in client.listing(f"{url}/o")] == [f"{url}/other.txt"]
    write_twice_and_read(f"{url}/out")


def test_a_server_that_ignores_the_range_gives_no_wrong_bytes(gateway):
    def rule(request):
        del request.headers["Range"]
        return request.forward()

    gateway.rule = rule
    with pytest.raises(ShardsmithError, match="does not send the range"):
        client.Reader(client.stat("s3://bucket/ready")).read(2)
