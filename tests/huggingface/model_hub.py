"""One model on a hub on loopback, whose files can be made to fail."""

import hashlib
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

REPOSITORY = "owner/model"


class ModelHub:
    def __init__(self):
        self.commits, self.main = {}, None
        self.faults = {}
        """By file: a status, "drop" or "stall"."""
        self.is_mirror = False
        """A mirror's 404 has none of the hub's own headers."""
        self.after_download = lambda: None
        self.stopped = threading.Event()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), type("Handler", (_Handler,), {"hub": self}))
        self.endpoint = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=[0.01], daemon=True).start()

    def commit(self, files):
        self.main = hashlib.sha1(repr(files).encode()).hexdigest()
        self.commits[self.main] = files
        return self.main

    def stop(self):
        self.stopped.set()
        self._server.shutdown()
        self._server.server_close()


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *arguments):
        pass

    def do_GET(self):
        hub = self.hub
        if not self.path.startswith(f"/{REPOSITORY}/resolve/"):
            return self.answer(401, {"X-Error-Code": "RepoNotFound"})
        revision, name = self.path.split("/", 5)[4:]
        commit, fault = hub.main if revision == "main" else revision, hub.faults.get(name)
        if fault == "stall":
            hub.stopped.wait(30)
        elif isinstance(fault, int):
            self.answer(fault, {})
        elif fault == "drop":
            self.close_connection = True
        elif (content := hub.commits[commit].get(name)) is None:
            self.answer(404, {} if hub.is_mirror else {"X-Error-Code": "EntryNotFound", "X-Repo-Commit": commit})
        else:
            if self.command == "GET":
                hub.after_download()
            self.answer(200, {"X-Repo-Commit": commit, "ETag": f'"{hashlib.sha1(content).hexdigest()}"'}, content)

    do_HEAD = do_GET

    def answer(self, status, headers, body=b""):
        with suppress(ConnectionError):
            self.send_response(status)
            for name, value in {"Content-Length": len(body), **headers}.items():
                self.send_header(name, str(value))
            self.end_headers()
            self.wfile.write(body if self.command == "GET" else b"")
