"""A real S3 server on loopback: SeaweedFS, from conda-forge."""

import http.client
import os
import random
import re
import select
import socket
import socketserver
import ssl
import subprocess
import threading
import time
from contextlib import closing, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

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
        self.port = self._ports["s3.port"]
        self.endpoint = f"http://127.0.0.1:{self.port}"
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
            request_timeout=60,
            connect_timeout=60,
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
            for _ in range(2):  # SeaweedFS 4.18 takes one write, and holds back the next until it is 15 s old
                self.put("s3://bucket/ready", b"ready")
        except OSError:
            return False
        return True

    def stop(self):
        """At once, as in a power cut."""
        self._process.kill()
        self._process.wait()
        for name, port in self._ports.items():
            with suppress(FileNotFoundError):
                os.unlink(f"/tmp/seaweedfs-{name.partition('.')[0]}-grpc-{port}.sock")

    @property
    def is_running(self):
        return self._process.poll() is None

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


class Relay(socketserver.ThreadingTCPServer):
    """Passes bytes between clients and a server on loopback, and notes the requests.

    `watch(request, is_answer, passed)` is called before bytes are passed on, and may return True to hang up.
    """

    daemon_threads = True

    def __init__(self, port):
        super().__init__(("127.0.0.1", 0), None)
        self.endpoint, self._port = f"http://127.0.0.1:{self.server_address[1]}", port
        self.requests, self.watch = [], lambda request, is_answer, passed: False
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def finish_request(self, client, address):
        with suppress(OSError), socket.create_connection(("127.0.0.1", self._port)) as server:
            request, passed = None, {}
            for end in client, server:
                end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            while data := (sender := select.select([client, server], [], [])[0][0]).recv(1 << 13):
                if sender is client and (line := re.match(rb"([A-Z]+ /\S*) HTTP/1.1\r\n", data)):
                    request, passed = line[1].decode(), {client: 0, server: 0}
                    self.requests.append(request)
                if self.watch(request, sender is server, passed[sender]):
                    client.shutdown(socket.SHUT_RDWR)
                    return
                passed[sender] += len(data)
                (server if sender is client else client).sendall(data)

    def take(self, method, url):
        """The paths below `url` of such requests, in order, but for Shardsmith's own notes. Forgets all requests."""
        start, (requests, self.requests) = f"{method} /{url.removeprefix('s3://')}/", (self.requests, [])
        paths = [request.removeprefix(start) for request in requests if request.startswith(start)]
        return [path for path in paths if not path.startswith(".shardsmith/")]


def certificate(folder):
    """Make a self-signed certificate for 127.0.0.1. Returns its file, and a server's TLS context with it."""
    file, key = folder / "certificate.pem", folder / "key.pem"
    request = "openssl req -x509 -nodes -days 2 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -subj /CN=127.0.0.1"
    subprocess.run(
        [*request.split(), "-addext", "subjectAltName=IP:127.0.0.1", "-out", file, "-keyout", key],
        check=True,
        capture_output=True,
    )
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(file, key)
    return file, context


class Refusal(Exception):
    """An error reply in S3's form, for a `Gateway` to send."""

    def __init__(self, status, code, message=""):
        self.reply = status, {}, f"<Error><Code>{code}</Code><Message>{message}</Message></Error>".encode()


class Gateway(ThreadingHTTPServer):
    """Stands before the S3 server, and adds rules of Amazon's that SeaweedFS lacks. It speaks TLS if given a context.

    `rule(request)` returns (status, headers, body), usually that of `request.forward()`, or raises `Refusal`.
    """

    def __init__(self, port, context=None):
        super().__init__(("127.0.0.1", 0), _GatewayRequest)
        if context:
            self.socket = context.wrap_socket(self.socket, server_side=True)
        self.endpoint, self.upstream = f"{'https' if context else 'http'}://127.0.0.1:{self.server_port}", port
        self.requests, self.rule = [], lambda request: request.forward()
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()


class _GatewayRequest(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    garbles_at = None
    """A rule sets this to the number of bytes of the body after which a TLS record is damaged."""

    def handle(self):
        with suppress(OSError):
            super().handle()

    def log_message(self, *arguments):
        pass

    def forward(self):
        """The server's reply. The request is signed anew, as a rule may have changed its path."""
        from botocore.auth import S3SigV4Auth
        from botocore.awsrequest import AWSRequest
        from botocore.credentials import Credentials

        kept = re.compile("range|if-match|content-(type|md5)|x-amz-(meta|copy-source).*", re.IGNORECASE)
        headers = {name: value for name, value in self.headers.items() if kept.fullmatch(name)}
        signed = AWSRequest(self.command, f"http://127.0.0.1:{self.server.upstream}{self.path}", headers, self.body)
        S3SigV4Auth(Credentials(ACCESS_KEY, SECRET_KEY), "s3", "us-east-1").add_auth(signed)
        with closing(http.client.HTTPConnection("127.0.0.1", self.server.upstream)) as server:
            server.request(self.command, self.path, self.body, dict(signed.headers))
            reply = server.getresponse()
            return reply.status, {name.title(): value for name, value in reply.getheaders()}, reply.read()

    def do_GET(self):
        self.body = self.rfile.read(int(self.headers["Content-Length"] or 0))
        self.server.requests.append(f"{self.command} {self.path}")
        try:
            status, headers, body = self.server.rule(self)
        except Refusal as refusal:
            status, headers, body = refusal.reply
        if self.command == "HEAD":
            body = b""
        else:
            headers["Content-Length"] = len(body)
        headers.pop("Transfer-Encoding", None)
        self.send_response_only(status)
        for name, value in headers.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body[: self.garbles_at])
        if self.garbles_at is not None:
            os.write(self.connection.fileno(), b"\x17\x03\x03\x00\x40" + bytes(0x40))
            self.close_connection = True

    do_HEAD = do_PUT = do_POST = do_DELETE = do_GET
