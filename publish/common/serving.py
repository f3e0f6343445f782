"""Serves a directory on localhost under a base path, as GitHub Pages serves a project."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

BASE_PATH = "/courses/regression/"


class _RequestHandler(SimpleHTTPRequestHandler):
    def send_head(self) -> Any:
        if not self.path.startswith(BASE_PATH):
            return self.send_error(404)
        return super().send_head()

    def translate_path(self, path: str) -> str:
        return super().translate_path("/" + path.removeprefix(BASE_PATH))

    def log_message(self, format: str, *args: Any) -> None:
        pass


@contextmanager
def serve_directory(directory: Path) -> Iterator[str]:
    """Serve `directory` on a free port, and yield its URL, which ends in a slash."""
    with ThreadingHTTPServer(
        ("127.0.0.1", 0), partial(_RequestHandler, directory=directory)
    ) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}{BASE_PATH}"
        finally:
            server.shutdown()
