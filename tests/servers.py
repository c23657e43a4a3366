"""A real S3 server on loopback: SeaweedFS, from conda-forge."""

import os
import random
import socket
import subprocess
import time
from contextlib import suppress

import pyarrow.fs

ACCESS_KEY, SECRET_KEY = "test-access-key-7Q2", "test-secret-key-9Zx41"
_PORTS = [f"{part}.port{kind}" for part in ("s3", "master", "volume", "filer") for kind in ("", ".grpc")]


def free_ports(count):
    """From below those that the kernel hands to clients, so that none is taken while a server is down."""
    ports = []
    for port in random.SystemRandom().sample(range(10_000, 32_000), 1000):
        with suppress(OSError), socket.socket() as probe:
            probe.bind(("127.0.0.1", port))
            ports.append(port)
        if len(ports) == count:
            break
    return ports


class S3Server:
    """Keeps its ports and its objects from `stop` to the next `start`."""

    def __init__(self, folder):
        self.folder = folder
        self._ports = dict(zip(_PORTS, free_ports(len(_PORTS)), strict=True))
        self._process = None
        self.endpoint = f"http://127.0.0.1:{self._ports['s3.port']}"
        self.environment = {
            "AWS_ENDPOINT_URL": self.endpoint,
            "AWS_ACCESS_KEY_ID": ACCESS_KEY,
            "AWS_SECRET_ACCESS_KEY": SECRET_KEY,
            "AWS_REGION": "us-east-1",
            "AWS_EC2_METADATA_DISABLED": "true",
            "AWS_CONFIG_FILE": os.devnull,
            "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
        }

    @property
    def files(self):
        """A client that shares no code with Shardsmith's. Its paths are `bucket/key`."""
        os.environ["AWS_EC2_METADATA_DISABLED"] = "true"
        return pyarrow.fs.S3FileSystem(
            access_key=ACCESS_KEY,
            secret_key=SECRET_KEY,
            region="us-east-1",
            endpoint_override=self.endpoint,
            allow_bucket_creation=True,
            allow_delayed_open=True,
            retry_strategy=pyarrow.fs.AwsStandardS3RetryStrategy(1),
        )

    def start(self):
        options = {
            **self._ports,
            "dir": ".",
            "ip": "127.0.0.1",
            "ip.bind": "127.0.0.1",
            "master.telemetry": "false",
            "master.volumeSizeLimitMB": 1024,
            "master.electionTimeout": "100ms",
            "master.peers": "none",
            "master.resumeState": "false",
            "volume.max": 100,
            "volume.minFreeSpace": "0",
            "volume.preStopSeconds": 0,
            "filer.localSocket": "filer.sock",
            "s3.localSocket": "s3.sock",
            "s3.port.iceberg": 0,
        }
        with (self.folder / "server.log").open("ab") as log:
            self._process = subprocess.Popen(
                ["weed", "server", "-s3", *(f"-{name}={value}" for name, value in options.items())],
                cwd=self.folder,
                env=os.environ | self.environment,
                stdout=log,
                stderr=log,
            )
        deadline = time.monotonic() + 120
        while not self._works():
            if self._process.poll() is not None or time.monotonic() > deadline:
                self.stop()
                raise RuntimeError((self.folder / "server.log").read_text()[-4000:])
            time.sleep(0.1)

    def _works(self):
        try:
            self.files.create_dir("bucket")
            self.put("s3://bucket/ready", b"ready")
        except OSError:
            return False
        return True

    def stop(self):
        """At once, as in a power cut."""
        self._process.kill()
        self._process.wait()

    def url(self):
        """Of a prefix that nobody has used."""
        return f"s3://bucket/{os.urandom(6).hex()}"

    def put(self, url, content):
        with self.files.open_output_stream(url.removeprefix("s3://"), compression=None) as file:
            file.write(content)

    def get(self, url):
        with self.files.open_input_file(url.removeprefix("s3://")) as file:
            return file.read()

    def delete(self, url):
        self.files.delete_file(url.removeprefix("s3://"))

    def objects(self, url):
        """The content of all that is below `url`, by relative path."""
        root = url.removeprefix("s3://")
        found = self.files.get_file_info(pyarrow.fs.FileSelector(root, allow_not_found=True, recursive=True))
        return {path[len(root) + 1 :]: self.get(path) for path in sorted(info.path for info in found if info.is_file)}
