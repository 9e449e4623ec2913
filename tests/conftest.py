import json
import os
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest


@pytest.fixture(autouse=True)
def clean_settings(request, monkeypatch, tmp_path):
    """No test sees the developer's settings, and only live tests see the installed model."""
    for name in list(os.environ):
        if name.startswith(("OPENAI_", "HERMES_")) and name not in ("HERMES_PDF_CORPUS", "HERMES_CACHE"):
            monkeypatch.delenv(name)
    if not request.node.get_closest_marker("live"):
        monkeypatch.setenv("HERMES_CACHE", str(tmp_path / "cache"))
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def serve():
    """serve(respond) starts a loopback server and returns its address.

    respond(request) returns (status, body, headers). The request has .path, .headers, .command and .json.
    """
    servers = []

    def start(respond):
        class Handler(BaseHTTPRequestHandler):
            def answer(self):
                sent = self.rfile.read(int(self.headers.get("content-length", 0)))
                self.json = json.loads(sent) if sent else None
                status, body, headers = respond(self)
                if not isinstance(body, bytes):
                    body, headers = json.dumps(body).encode(), {"content-type": "application/json"} | headers
                self.send_response(status)
                for name, value in ({"content-length": len(body)} | headers).items():
                    self.send_header(name, str(value))
                self.end_headers()
                if self.command != "HEAD":
                    self.wfile.write(body)

            do_GET = do_POST = do_HEAD = answer

            def log_message(self, *args):
                pass

        servers.append(ThreadingHTTPServer(("127.0.0.1", 0), Handler))
        threading.Thread(target=servers[-1].serve_forever, args=(0.01,), daemon=True).start()
        return f"http://127.0.0.1:{servers[-1].server_port}"

    yield start
    for server in servers:
        server.shutdown()
        server.server_close()
