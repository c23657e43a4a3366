import random

import pytest

import servers
from shardsmith import ShardsmithError
from shardsmith.core.urls import as_folder, parse
from shardsmith.storage import s3 as client
from shardsmith.storage.client import client as connection

CONTENT = random.Random(0).randbytes(300_000)


@pytest.mark.parametrize(
    "url",
    [
        "s3://key:hush@bucket/a",
        "s3://key:hu/sh@bucket/a",
        "s3://hush@bucket",
        "s3://bucket/a?X-Amz-Signature=hush",
        "s3://bucket/a?region=x&secret_key=hush",
        "s3://key:hush/a",
    ],
)
def test_a_url_with_credentials_is_refused_and_not_repeated(url):
    with pytest.raises(ShardsmithError, match="s3://bucket/prefix") as caught:
        parse(url)
    assert "hu" not in str(caught.value)


def test_keys_are_taken_as_they_stand(s3):
    url = f"{s3.url()}/a b/ü+%20@?.txt"
    s3.put(url, CONTENT)
    (found,) = client.listing(url[:-10])
    assert found == client.stat(url) and client.read(url) == CONTENT
    reader = client.Reader(found)
    assert (reader.seek(-10, 2), reader.read(4), reader.read()) == (299_990, CONTENT[-10:-6], CONTENT[-6:])
    assert as_folder("S3://bucket") == as_folder("s3://bucket/") == "s3://bucket/"


def test_a_listing_goes_on_beyond_its_first_page(s3):
    url = s3.url()
    written = [client.write(f"{url}/é&+{number:04}", b"") for number in range(1003)]
    assert list(client.listing(f"{url}/")) == written


def test_transfers_that_break_off_go_on(s3, relay, tmp_path):
    url, cuts = s3.url(), {"PUT": 1, "GET": 2}

    def cut(request, is_answer, passed):
        method = request.split()[0]
        if cuts.get(method) and is_answer == (method == "GET") and passed > 50_000:
            cuts[method] -= 1
            return True
        return False

    relay.watch = cut
    (tmp_path / "file").write_bytes(CONTENT)
    client.upload(tmp_path / "file", url, "sum")
    assert client.read(url) == s3.get(url) == CONTENT
    assert cuts == {"PUT": 0, "GET": 0}


def test_a_large_file_goes_in_parts(s3, tmp_path, monkeypatch):
    monkeypatch.setattr(client, "ONE_REQUEST", 1)
    monkeypatch.setattr(client, "PART", 5 << 20)
    (tmp_path / "file").write_bytes(CONTENT * 20)
    sent = client.upload(tmp_path / "file", s3.url(), "sum")
    assert sent.etag.endswith("-2") and client.noted(sent.url) == (sent, "sum") and s3.get(sent.url) == CONTENT * 20


def test_an_object_that_changes_is_not_read_on(s3):
    url = s3.url()
    s3.put(url, b"one")
    found = client.stat(url)
    s3.put(url, b"two")
    with pytest.raises(ShardsmithError, match="changed while it was being read"):
        list(client.chunks(found))


def test_a_profile_gives_the_keys_and_the_endpoint(s3, tmp_path, monkeypatch):
    (tmp_path / "config").write_text(
        f"[profile mine]\nendpoint_url = {s3.endpoint}\n"
        f"aws_access_key_id = {servers.ACCESS_KEY}\naws_secret_access_key = {servers.SECRET_KEY}\n"
    )
    monkeypatch.setenv("AWS_CONFIG_FILE", str(tmp_path / "config"))
    monkeypatch.setenv("AWS_PROFILE", "mine")
    for name in "AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_ENDPOINT_URL":
        monkeypatch.delenv(name)
    assert connection().meta.endpoint_url == s3.endpoint
    assert client.read("s3://bucket/ready") == b"ready"


def test_the_endpoint_for_s3_comes_before_the_general_one(s3, relay, monkeypatch):
    monkeypatch.setenv("AWS_ENDPOINT_URL_S3", s3.endpoint)
    assert client.read("s3://bucket/ready") == b"ready" and not relay.requests


@pytest.mark.parametrize(
    ("bucket", "setting", "message"),
    [
        ("absent", {}, "no such bucket"),
        ("bucket", {"AWS_SECRET_ACCESS_KEY": "hush"}, "the secret key is wrong"),
        ("bucket", {"AWS_ACCESS_KEY_ID": "hush"}, "does not know the access key"),
        ("bucket", {"AWS_ACCESS_KEY_ID": "hush\n"}, "AWS_ACCESS_KEY_ID"),
        ("bucket", {"AWS_ACCESS_KEY_ID": "", "AWS_SECRET_ACCESS_KEY": ""}, "access is denied"),
        ("bucket", {"AWS_SECRET_ACCESS_KEY": ""}, "settings cannot be used"),
        ("bucket", {"AWS_PROFILE": "hush"}, "no such AWS profile"),
        ("bucket", {"AWS_ENDPOINT_URL": "hush hush"}, "settings cannot be used"),
    ],
)
def test_faults_are_told_without_credentials(s3, monkeypatch, bucket, setting, message):
    for name, value in {"AWS_MAX_ATTEMPTS": "1", **setting}.items():
        monkeypatch.setenv(name, value)
    with pytest.raises(ShardsmithError, match=message) as caught:
        list(client.listing(f"s3://{bucket}/"))
    assert not [secret for secret in ("hush", servers.ACCESS_KEY, servers.SECRET_KEY) if secret in str(caught.value)]
