"""The demo: the Doxygen site of a made-up library, Tidepool, and code that uses the library."""

import tarfile
import threading
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from importlib.resources import files

from crawler.model.site import DEMO_PATH

VERSIONS = ("1.0", "2.0")


def site_files() -> dict[str, bytes]:
    """Return the contents of the site's files, by their paths below its base URL."""
    with (
        (files(__name__) / "site.tar.xz").open("rb") as stream,
        tarfile.open(fileobj=stream) as tar,
    ):
        return {member.name: file.read() for member in tar if (file := tar.extractfile(member))}


def app_files() -> dict[str, bytes]:
    """Return the files of an application that builds with the first version, not the second."""
    return {file.name: file.read_bytes() for file in (files(__name__) / "app").iterdir()}


def tool_source() -> bytes:
    """Return a source that the second version breaks in a way that only a compiler can see."""
    return (files(__name__) / "tool" / "folder.cpp").read_bytes()


@contextmanager
def serve_demo_site() -> Iterator[str]:
    """Serve the site on a free loopback port, and yield its base URL."""
    content = {DEMO_PATH + name: body for name, body in site_files().items()}

    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"
        disable_nagle_algorithm = True

        def do_GET(self) -> None:
            body = content.get(self.path, b"")
            self.send_response(200 if body else 404)
            self.send_header("ETag", f'"{zlib.crc32(body)}"')
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, format: str, *args: object) -> None:
            """Log no requests, which would clutter the demo's output."""

    class Server(ThreadingHTTPServer):
        request_queue_size = 64  # The default of 5 is too few for the crawl's parallel connections.

    with Server(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}{DEMO_PATH}"
        finally:
            server.shutdown()
