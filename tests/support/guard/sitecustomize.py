"""Stops any connection that leaves this machine, in the suite and in the processes it starts."""

import ipaddress
import os
import sys


class ForbiddenConnection(BaseException):
    """Not an Exception, so that no error handling in the product can swallow it."""


def is_loopback(host):
    host = host.decode() if isinstance(host, bytes) else host
    try:
        return host in (None, "localhost") or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


def guard(event, arguments):
    if event in ("socket.connect", "socket.sendto") and isinstance(arguments[1], tuple):
        host = arguments[1][0]
    elif event in ("socket.getaddrinfo", "socket.gethostbyname"):
        host = arguments[0]
    else:
        return
    if not is_loopback(host) or os.environ.get("TEST_FORBIDS_ALL_CONNECTIONS"):
        raise ForbiddenConnection(f"a test tried to reach {host}")


sys.addaudithook(guard)
