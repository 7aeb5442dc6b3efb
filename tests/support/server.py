"""A real HTTP server on loopback that behaves like a static host, until told to misbehave."""

import gzip
import os
import re
import socket
import struct
import threading
import time
import zlib
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from email.utils import formatdate
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit


@dataclass
class Seen:
    name: str
    headers: dict
    time: float
    status: int | None = None


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        site = self.server.site
        self.name = unquote(urlsplit(self.path).path).removeprefix("/")
        self.seen = Seen(self.name, dict(self.headers), time.monotonic())
        self.body = site.read(self.name)
        if not (fault := site.note(self.seen)) or fault(self) is NotImplemented:
            self.answer()

    def answer(self):
        site = self.server.site
        if self.body is None:
            return self.reply(404, b"<html><body>Not found</body></html>")
        validators = site.validators(self.body)
        for header, condition in (
            ("ETag", "If-None-Match"),
            ("Last-Modified", "If-Modified-Since"),
        ):
            if header in validators and validators[header] == self.headers[condition]:
                return self.reply(304, headers=validators)
        packed = gzip.compress(self.body, 1)
        return self.reply(200, packed, {**validators, "Content-Encoding": "gzip"})

    def reply(self, status, body=b"", headers=None):
        self.seen.status = status
        self.send_response(status)
        for name, value in {"Content-Length": len(body), **(headers or {})}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


class _Listener(ThreadingHTTPServer):
    request_queue_size = 256

    def process_request(self, request, address):
        self.site.connections.append(request)
        super().process_request(request, address)

    def handle_error(self, *_):
        """Clients hang up on faults, as they should."""


class Server:
    """Serves a dict of names to bytes, or a folder."""

    def __init__(self, content, *, tls=None, etags=True, dates=True):
        self.content = content
        self.deploy = 0
        self.log = []
        self.connections = []
        self._etags, self._dates = etags, dates
        self._faults = []
        self._lock = threading.Lock()
        self._listener = _Listener(("127.0.0.1", 0), Handler)
        self._listener.site = self
        if tls:
            self._listener.socket = tls.wrap_socket(self._listener.socket, server_side=True)
        self.url = f"http{'s' if tls else ''}://127.0.0.1:{self._listener.server_port}/"
        threading.Thread(target=self._listener.serve_forever, args=(0.01,), daemon=True).start()

    def stop(self):
        self._listener.shutdown()
        self._listener.socket.close()
        for connection in self.connections:
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)

    def read(self, name):
        name += "index.html" if name.endswith("/") or not name else ""
        if isinstance(self.content, dict):
            return self.content.get(name)
        return (self.content / name).read_bytes() if (self.content / name).is_file() else None

    def validators(self, body):
        """As on GitHub Pages, every deploy changes all of them."""
        etag = {"ETag": f'"{self.deploy}-{zlib.crc32(body)}"'} if self._etags else {}
        date = formatdate(1_700_000_000 + 60 * self.deploy, usegmt=True)
        return etag | ({"Last-Modified": date} if self._dates else {})

    def on(self, pattern, fault, times=None):
        """Let `fault` answer the first `times` requests for each name that matches."""
        self._faults.append((re.compile(pattern), fault, times, Counter()))

    def heal(self):
        self._faults.clear()
        self.log.clear()

    def note(self, seen):
        with self._lock:
            self.log.append(seen)
            for pattern, fault, times, hits in self._faults:
                if pattern.search(seen.name) and (times is None or hits[seen.name] < times):
                    hits[seen.name] += 1
                    return fault
        return None

    def asked(self, pattern="", status=None):
        return [
            s.name for s in self.log if re.search(pattern, s.name) and status in (None, s.status)
        ]


LOGIN = b'<html><title>Sign in</title><body><input type="password"></body></html>'


def status(code, headers=None, body=b"<html><title>Oops</title><body>Sorry</body></html>"):
    return lambda request: request.reply(code, body, headers)


def redirect(location):
    return lambda request: request.reply(302, headers={"Location": location.format(request.name)})


def reset(request):
    request.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
    request.close_connection = True
    os.close(request.connection.detach())  # `close()` would wait for the handler's open files.


def short_body(request):
    request.reply(200, request.body[:40], {"Content-Length": len(request.body)})
    request.close_connection = True


def cut_gzip(request):
    request.reply(200, gzip.compress(request.body)[:-6], {"Content-Encoding": "gzip"})


def half_with_matching_length(request):
    request.reply(200, request.body[: len(request.body) // 2])


def drip(request):
    request.reply(200, headers={"Content-Length": 1_000_000})
    for _ in range(600):
        request.wfile.write(b" ")
        time.sleep(0.05)


def meanwhile(action):
    """Do something, then answer as usual."""

    def fault(request):
        action()
        return NotImplemented

    return fault
