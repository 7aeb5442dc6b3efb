"""Which proxy a request goes through."""

import os
import re
from ipaddress import ip_address, ip_network
from typing import NamedTuple
from urllib.parse import urlsplit
from urllib.request import getproxies, proxy_bypass


class Proxy(NamedTuple):
    """A proxy's URL, which may hold a password, and the setting that names it."""

    url: str
    setting: str

    def __str__(self) -> str:
        address = self.url.partition("://")[2].rpartition("@")[2].partition("/")[0]
        return f"the proxy {address} from {self.setting}"


def proxy_for(url: str) -> Proxy | None:
    parts, proxies = urlsplit(url), getproxies()
    scheme = parts.scheme if proxies.get(parts.scheme) else "all"
    address, host = proxies.get(scheme), parts.hostname or ""
    if not address or _is_exempt(host, proxies.get("no", "")) or proxy_bypass(parts.netloc):
        return None
    variables = (f"{scheme}_proxy", f"{scheme.upper()}_PROXY")
    setting = next((name for name in variables if os.environ.get(name)), "the system's settings")
    return Proxy(address if "://" in address else f"http://{address}", setting)


def _is_exempt(host: str, no_proxy: str) -> bool:
    """NO_PROXY as curl takes it: names and address ranges, parted by commas or spaces."""
    entries = re.findall(r"[^\s,]+", no_proxy.lower())
    try:
        address = ip_address(host)
    except ValueError:
        domains = tuple(f".{entry.strip('*.')}" for entry in entries)
        return "*" in entries or f".{host.rstrip('.')}".endswith(domains)
    for entry in entries:
        try:
            if entry == "*" or address in ip_network(re.sub(r"[][]", "", entry), strict=False):
                return True
        except ValueError:
            continue
    return False
