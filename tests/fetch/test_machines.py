"""The netrc files and proxy settings of ordinary machines."""

import pytest

from crawler.fetch.http.proxies import proxy_for
from crawler.fetch.netrc import netrc_login
from tests.support import server as faults

OTHERS = """machine one.invalid login a password b

# For work. Don't use machine docs.invalid here.
machine mail.invalid login a password b port 587 protocol smtp
macdef upload
machine docs.invalid login macro password macro

"""


@pytest.mark.parametrize(
    ("text", "login"),
    [
        (OTHERS, None),
        (OTHERS + "machine docs.invalid port 80 login me password #1", ("me", "#1")),
        ('machine DOCS.invalid\n  login "a b"\n  password "q\\"r"\n', ("a b", 'q"r')),
        (r"machine docs.invalid login CORP\me password machine", (r"CORP\me", "machine")),
        ("machine docs.invalid password token\ndefault login any password x", ("", "token")),
        ("machine docs.invalid login 1 password 1 machine docs.invalid login 2", ("1", "1")),
        ('machine one.invalid login "unclosed\nmachine', None),
    ],
)
@pytest.mark.parametrize(("encoding", "newline"), [("utf-8", "\n"), ("utf-8-sig", "\r\n")])
def test_a_netrc_is_read_as_curl_reads_it(tmp_path, text, login, encoding, newline):
    (tmp_path / "netrc").write_text(text, encoding, newline=newline)
    assert netrc_login("docs.invalid") == login


def test_a_netrc_about_other_hosts_stops_no_crawl(crawl, site, tmp_path):
    (tmp_path / "netrc").write_bytes(OTHERS.encode() + b"# caf\xe9\n")
    crawl.graph(site)
    assert not any("Authorization" in seen.headers for seen in site.log)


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
