"""A web server on loopback, with the habits and faults of real ones."""

import gzip
import re
import threading
import zlib
from collections import Counter
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class WebServer(ThreadingHTTPServer):
    """It does not know HEAD. `ending` is how a reply shows its end: `length`, `chunks` or `close`."""

    def __init__(self, tls=None):
        super().__init__(("127.0.0.1", 0), _Handler)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.url = f"http{'s' * bool(tls)}://127.0.0.1:{self.server_port}"
        self.files, self.requests, self.sent = {}, [], Counter()
        self.ranges, self.tags, self.encodes, self.ending = True, True, False, "length"
        self.moved = {}
        self.faults = []
        """For the next requests: None, a status, `cut` for half of the body, or a function to call first."""
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def stop(self):
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass

    def handle(self):
        with suppress(ConnectionError):
            super().handle()

    def do_GET(self):
        server, name = self.server, self.path[1:].partition("?")[0]
        server.requests.append(name)
        fault = server.faults.pop(0) if server.faults else None
        if callable(fault):
            fault()
        if name in server.moved:
            self.send_response(302)
            self.send_header("Location", server.moved[name])
            self.send_header("Content-Length", 0)
            return self.end_headers()
        if isinstance(fault, int) or name not in server.files:
            return self.send_error(fault or 404)
        body, status, headers = server.files[name], 200, {}
        if server.tags:
            headers["ETag"] = f'"{zlib.crc32(body)}"'
        if server.encodes:
            headers["Content-Encoding"] = "gzip"
            body = body if server.encodes == "as stored" and name.endswith(".gz") else gzip.compress(body, 1, mtime=0)
        if server.ranges and (asked := re.fullmatch(r"bytes=(\d+)-(\d+)", self.headers.get("Range", ""))):
            start, stop = int(asked[1]), min(int(asked[2]) + 1, len(body))
            if start >= stop:
                return self.send_error(416)
            headers["Content-Range"] = f"bytes {start}-{stop - 1}/{len(body)}"
            body, status = body[start:stop], 206
        server.sent[name] += len(body)
        if server.ending == "chunks":
            headers["Transfer-Encoding"] = "chunked"
            body = b"%x\r\n%b\r\n" % (len(body), body) * bool(body) + b"0\r\n\r\n"
        elif server.ending == "length":
            headers["Content-Length"] = len(body)
        self.send_response(status)
        for header in headers.items():
            self.send_header(*header)
        self.end_headers()
        self.close_connection = fault == "cut" or server.ending == "close"
        self.wfile.write(body[: len(body) // 2] if fault == "cut" else body)
