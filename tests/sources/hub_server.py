"""The part of the Hugging Face hub that inputs use, on loopback: one data set, and a second server for large files."""

import hashlib
import json
import re
import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, quote, unquote, urlsplit

REPOSITORY, FORMER_NAME = "owner/corpus", "owner/former"
ROOT = f"hf://datasets/{REPOSITORY}"
TOKEN, SIGNATURE = "hf_secret-token-4Kq", "secret-signature-8Lm"
PAGE = 1000
LFS_SIZE = 1000


def entry(path, content):
    blob = hashlib.sha1(b"blob %d\0%b" % (len(content), content)).hexdigest()
    lfs = {"oid": hashlib.sha256(content).hexdigest(), "size": len(content), "pointerSize": 130}
    return {"type": "file", "path": path, "size": len(content), "oid": blob} | (
        {"lfs": lfs} if len(content) >= LFS_SIZE else {}
    )


class Hub:
    def __init__(self, tls=None):
        self.files, self.blobs = {}, {}
        """By path, each file's entry; and by hash, every content that there has been."""
        self.revision, self.private, self.signature = "main", False, SIGNATURE
        self.tags = []
        """Further names of that revision."""
        self.requests, self.sent, self.tokens_seen = [], 0, {"hub": set(), "cdn": set()}
        self.faults = []
        """What the next requests meet: a status, "drop", "stall", "cut" (half of a file's bytes), "whole", or None."""
        self.fault_headers = {"Retry-After": 0}
        self._servers = {role: self._serve(role, tls) for role in ("hub", "cdn")}
        scheme = "https" if tls else "http"
        self.endpoint, self.cdn = (f"{scheme}://127.0.0.1:{server.server_port}" for server in self._servers.values())
        self.linked = self.endpoint
        """The server that links to further pages name. A mirror leaves them as the hub wrote them."""

    def _serve(self, role, tls):
        server = ThreadingHTTPServer(("127.0.0.1", 0), type("Handler", (_Handler,), {"hub": self, "role": role}))
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        return server

    def stop(self):
        for server in self._servers.values():
            server.shutdown()
            server.server_close()

    def url(self):
        return ROOT

    def put(self, url, content):
        path = url.removeprefix(ROOT + "/")
        self.files[path] = own = entry(path, content)
        self.blobs[own.get("lfs", own)["oid"]] = content

    def delete(self, url):
        del self.files[url.removeprefix(ROOT + "/")]


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        with suppress(OSError):
            super().handle()

    def log_message(self, *arguments):
        pass

    def do_GET(self):
        hub, url, token = self.hub, urlsplit(self.path), self.headers["Authorization"]
        self.form = parse_qs(self.rfile.read(int(self.headers["Content-Length"] or 0)).decode() or url.query)
        hub.requests.append((self.role, url.path))
        hub.tokens_seen[self.role].add(token)
        self.fault = hub.faults.pop(0) if hub.faults else None
        route = re.fullmatch(r"(?:/api)?/datasets/([^/]+/[^/]+)/([\w-]+)/([^/]+)/?(.*)", url.path)
        if self.fault == "drop":
            self.close_connection = True
        elif self.fault == "stall":
            time.sleep(30)
            self.close_connection = True
        elif isinstance(self.fault, int):
            self.answer(self.fault, f"{token} {self.path}".encode(), hub.fault_headers)
        elif self.role == "cdn":
            signed = self.form["signature"] == [hub.signature]
            self.content(hub.blobs[url.path[1:]], "of-the-cdn") if signed else self.answer(403)
        elif route and route[1] == FORMER_NAME:
            self.answer(307, b"", {"Location": self.path.replace(FORMER_NAME, REPOSITORY)})
        elif not route or route[1] != REPOSITORY or (hub.private and token != f"Bearer {TOKEN}"):
            self.answer(401, f"{token}".encode(), {"X-Error-Code": "RepoNotFound"})
        elif unquote(route[3]) not in (hub.revision, *hub.tags):
            self.answer(404, b"", {"X-Error-Code": "RevisionNotFound"})
        else:
            {"tree": self.tree, "paths-info": self.paths_info, "resolve": self.resolve}[route[2]](unquote(route[4]))

    do_POST = do_GET

    def paths_info(self, _):
        self.answer(200, json.dumps([self.hub.files[path] for path in self.form["paths"] if path in self.hub.files]))

    def tree(self, folder):
        entries = [own for path, own in self.hub.files.items() if path.startswith(folder and folder + "/")]
        if not entries:
            return self.answer(404, b"", {"X-Error-Code": "EntryNotFound"})
        assert self.form["recursive"][0].lower() == "true"
        entries.insert(0, {"type": "directory", "path": f"{folder}/empty.txt".lstrip("/"), "size": 0, "oid": "0"})
        start = int(self.form.get("cursor", [0])[0])
        link = f'<{self.hub.linked}{self.path.partition("?")[0]}?recursive=true&cursor={start + PAGE}>; rel="next"'
        self.answer(200, json.dumps(entries[start:][:PAGE]), {"Link": link} if entries[start + PAGE :] else {})

    def resolve(self, path):
        if (own := self.hub.files.get(path)) is None:
            self.answer(404, b"", {"X-Error-Code": "EntryNotFound"})
        elif "lfs" in own:
            location = f"{self.hub.cdn}/{own['lfs']['oid']}?signature={quote(self.hub.signature)}"
            self.answer(302, b"", {"Location": location, "X-Linked-Etag": f'"{own["lfs"]["oid"]}"'})
        else:
            self.content(self.hub.blobs[own["oid"]], own["oid"])

    def content(self, content, etag):
        first, last = map(int, re.fullmatch(r"bytes=(\d+)-(\d+)", self.headers["Range"]).groups())
        body = content if self.fault == "whole" else content[first : last + 1]
        self.hub.sent += len(body)
        self.answer(200 if self.fault == "whole" else 206 if body else 416, body, {"ETag": f'W/"{etag}"'})

    def answer(self, status, body=b"", headers=None):
        body = body.encode() if isinstance(body, str) else body
        self.send_response(status)
        for name, value in {"Content-Length": len(body), **(headers or {})}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.close_connection = self.fault == "cut"
        self.wfile.write(body[: len(body) // 2] if self.fault == "cut" else body)
