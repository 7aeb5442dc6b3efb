"""The netrc files and proxy settings of ordinary machines."""

import pytest

from crawler import Credentials
from tests.support import server as faults
from tests.support.internals import proxy_for

UNPARSABLE = {
    "an unknown word": b"machine 127.0.0.1 login me password two secret",
    "a port": b"machine mail.invalid login a password secret port 587",
    "Latin-1": b"machine 127.0.0.1 login caf\xe9 password secret",
    "UTF-16": "machine 127.0.0.1 login me password secret".encode("utf-16"),
}


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_netrc_gives_the_login_of_the_site_s_own_host(crawl, site, tmp_path, newline):
    text = 'machine one.invalid login a password b\nmachine 127.0.0.1\n login me\n password "x y"\n'
    (tmp_path / "netrc").write_text(text, newline=newline)
    crawl.graph(site)
    sent = {seen.headers["Authorization"] for seen in site.log}
    assert sent == {Credentials.basic("me", "x y").authorization}


@pytest.mark.parametrize("name", UNPARSABLE)
def test_an_unparsable_netrc_stops_no_crawl_and_a_401_names_it(crawl, site, tmp_path, name):
    (tmp_path / "netrc").write_bytes(UNPARSABLE[name])
    assert "netrc" not in crawl.ok("--base-url", site.url, "--version", "1.0").err
    assert not any("Authorization" in seen.headers for seen in site.log)
    site.on("", faults.status(401))
    ran = crawl.fetch(site)
    ran.failed_with(1, "needs a login", f"{tmp_path / 'netrc'} gave no credentials")
    assert "secret" not in ran.err


@pytest.mark.parametrize(
    ("no_proxy", "exempt", "proxied"),
    [
        ("10.0.0.0/8", "10.1.2.3:81", "11.1.2.3"),
        ("a.invalid 10.1.2.3 , b.invalid", "10.1.2.3", "10.1.2.30"),
        ("fd00::/8,junk/99", "[fd12::1]", "[fe80::1]"),
        ("[::1]", "[::1]:81", "[::2]"),
        ("x.invalid .Corp.invalid", "docs.corp.invalid.", "notcorp.invalid"),
        ("*.corp.invalid", "corp.invalid", "10.1.2.3"),
        ("corp.invalid:81", "corp.invalid:81", "corp.invalid:82"),
    ],
)
def test_no_proxy_is_read_as_curl_reads_it(monkeypatch, no_proxy, exempt, proxied):
    monkeypatch.setenv("ALL_PROXY", "me:secret@proxy.invalid:3128")
    monkeypatch.setenv("no_proxy", no_proxy)
    assert proxy_for(f"http://{exempt}/") is None
    assert str(proxy_for(f"http://{proxied}/")) == "the proxy proxy.invalid:3128 from ALL_PROXY"


@pytest.mark.parametrize("fault", [*map(faults.status, (502, 403, 404)), faults.reset])
def test_an_error_through_a_proxy_names_it(crawl, serve, monkeypatch, fault):
    proxy, origin = serve(), serve()
    proxy.on("", fault)
    monkeypatch.setenv("http_proxy", proxy.url.replace("//", "//me:secret@"))
    ran = crawl.fetch(origin, "--retries", 0)
    ran.failed_with(1, f"the proxy {proxy.url[7:-1]} from http_proxy", "NO_PROXY")
    assert "secret" not in ran.err and not origin.log


def test_a_partial_crawl_names_the_proxy_and_a_range_goes_round_it(crawl, site, monkeypatch):
    site.on("^2.0/store_8cpp", faults.status(503))
    monkeypatch.setenv("HTTP_PROXY", site.url)
    ran = crawl.fetch(site, "--retries", 0)
    assert ran.code == 3 and "HTTP 503, through the proxy" in ran.err
    monkeypatch.setenv("NO_PROXY", "localhost, 127.0.0.0/8")
    assert "through the proxy" not in crawl.fetch(site, "--retries", 0).err
