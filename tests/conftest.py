import os
import shutil
from functools import lru_cache

import pytest

import runs
import servers
from shardsmith.storage import outages
from shardsmith.tokenizers import library

WAITING = "test_slurm.py", "outage_of_two_minutes", "test_installing.py"


def pytest_collection_modifyitems(items):
    """The tests that mostly wait go first, so that others can use the cores meanwhile."""
    items.sort(key=lambda item: not any(name in item.nodeid for name in WAITING))


@pytest.fixture(scope="session", autouse=True)
def tokenizers_loaded_once():
    """The library takes longer to load a real tokenizer.json than most tests take to run, and nothing changes one."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(library, "load", lru_cache(maxsize=6)(library.load))
        yield


@pytest.fixture(scope="session")
def s3_server(tmp_path_factory):
    runs.require(shutil.which("weed"), "SeaweedFS (weed)")
    server = servers.S3Server(tmp_path_factory.mktemp("s3"))
    server.start()
    yield server
    server.stop()


@pytest.fixture
def unknown_servers(monkeypatch):
    """No server has answered yet, and the patience is the default."""
    monkeypatch.delenv(outages.VARIABLE, raising=False)
    monkeypatch.setattr(outages, "_answered", set())
    monkeypatch.setattr(outages, "_were_reached", False)
    monkeypatch.setattr(outages, "_announced", {})


@pytest.fixture
def s3(s3_server, unknown_servers, monkeypatch, tmp_path_factory):
    """The server, with the AWS settings of this process and its children pointing at it alone."""
    for name in [name for name in os.environ if name.startswith("AWS_")]:
        monkeypatch.delenv(name)
    for name, value in s3_server.environment.items():
        monkeypatch.setenv(name, value)
    monkeypatch.setenv("SHARDSMITH_CACHE", str(tmp_path_factory.mktemp("cache")))
    if not s3_server.is_running:
        s3_server.start()
    return s3_server


@pytest.fixture
def relay(s3, monkeypatch):
    """Shardsmith reaches the server through this."""
    with servers.Relay(s3.port) as relay:
        monkeypatch.setenv("AWS_ENDPOINT_URL", relay.endpoint)
        yield relay
        relay.shutdown()


@pytest.fixture
def gateway(s3, monkeypatch):
    """Shardsmith reaches the server through this, under the rule that the test sets."""
    with servers.Gateway(s3.port) as gateway:
        monkeypatch.setenv("AWS_ENDPOINT_URL", gateway.endpoint)
        yield gateway
        gateway.shutdown()
