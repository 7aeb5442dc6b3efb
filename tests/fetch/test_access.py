"""Redirects, credentials, proxies and TLS."""

import base64
import os
import socket
import ssl
import subprocess
import time

import pytest
import trustme

from tests.support import server as faults
from tests.support.answers import DEMO, assert_exact
from tests.support.doxygen import write_files
from tests.support.internals import site_files
from tests.support.needs import program

SECRET = "s3cr3t-value"
BASIC = "Basic " + base64.b64encode(f"reader:{SECRET}".encode()).decode()


@pytest.fixture
def certificate(tmp_path):
    authority = trustme.CA()
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    return authority.issue_cert("127.0.0.1")


@pytest.fixture
def tls_site(serve, certificate):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    certificate.configure_cert(context)
    return serve(site_files(), tls=context)


def require(site, authorization):
    def gate(request):
        is_allowed = request.headers["Authorization"] == authorization
        return NotImplemented if is_allowed else request.reply(401)

    site.on("", gate)


@pytest.mark.parametrize("way", ["token", "password", "netrc", "url"])
def test_credentials_open_private_docs_and_are_written_nowhere(
    crawl, site, tmp_path, monkeypatch, way
):
    require(site, f"Bearer {SECRET}" if way == "token" else BASIC)
    crawl.fetch(site).failed_with(1, "needs a login", "CRAWL_TOKEN")
    url = site.url
    if way == "token":
        monkeypatch.setenv("CRAWL_TOKEN", SECRET)
    elif way == "password":
        monkeypatch.setenv("CRAWL_USERNAME", "reader")
        monkeypatch.setenv("CRAWL_PASSWORD", SECRET)
    elif way == "netrc":
        (tmp_path / "netrc").write_text(f"machine 127.0.0.1 login reader password {SECRET}\n")
    else:
        url = url.replace("://", f"://reader:{SECRET}@")
    ran = crawl.fetch(url, "-v")
    assert_exact(ran.json, DEMO["2.0"])
    written = b"".join(path.read_bytes() for path in (tmp_path / "cache").glob("*.*"))
    written += (ran.out + ran.err).encode()
    assert SECRET.encode() not in written and BASIC[6:].encode() not in written


def test_netrcs_default_entry_is_not_sent(crawl, site, tmp_path):
    (tmp_path / "netrc").write_text(f"default login reader password {SECRET}\n")
    crawl.graph(site)
    assert not any("Authorization" in seen.headers for seen in site.log)


def test_a_site_that_moved_is_named_and_not_followed(crawl, site, serve, monkeypatch):
    monkeypatch.setenv("CRAWL_TOKEN", SECRET)
    old_home = serve()
    old_home.on("", faults.redirect(site.url + "{}"))
    crawl.fetch(old_home).failed_with(1, "has moved", f"--base-url {site.url}")
    assert [(seen.name, "Authorization" in seen.headers) for seen in site.log] == [
        ("robots.txt", False)
    ]


def test_a_refresh_to_another_host_is_named_and_not_followed(crawl, site, serve):
    page = f'<meta http-equiv="refresh" content="0; url={site.url}2.0/">'
    crawl.fetch(serve({"index.html": page.encode()}), version=None).failed_with(
        1, f"{site.url}2.0/"
    )
    assert not site.log


@pytest.mark.parametrize("target", ["/secret/a.map", "/docs/%2e%2e/secret/a.map", "/docs-secret/a"])
def test_a_redirect_cannot_leave_the_base_path(crawl, serve, target):
    server = serve({f"docs/{name}": body for name, body in site_files().items()})
    server.on("store_8cpp__incl", faults.redirect(target))
    ran = crawl.fetch(server.url + "docs/")
    assert ran.code == 3 and not server.asked("secret")


def test_an_alias_that_redirects_is_resolved_once_and_anew_each_run(crawl, site):
    for release in ("1.0", "2.0"):
        site.heal()
        site.on("^latest/files", faults.redirect(f"/{release}/files.html"))
        assert_exact(crawl.graph(site, version="latest"), DEMO[release])
        assert len(site.asked("^latest")) <= 2


def test_an_upgrade_to_https_is_followed_once(crawl, serve, tls_site):
    plain = serve()
    plain.on("", faults.redirect(tls_site.url + "{}"))
    assert_exact(crawl.graph(plain, "--ca-bundle", "ca.pem"), DEMO["2.0"])
    assert len(plain.log) == 2


def test_no_credentials_go_to_another_port_after_an_upgrade_to_https(
    crawl, serve, tls_site, monkeypatch
):
    """Another port of the same host may be somebody else's service."""
    monkeypatch.setenv("CRAWL_TOKEN", SECRET)
    plain = serve()
    plain.on("", faults.redirect(tls_site.url + "{}"))
    crawl.graph(plain, "--ca-bundle", "ca.pem")
    assert {seen.headers.get("Authorization") for seen in plain.log} == {f"Bearer {SECRET}"}
    assert {seen.headers.get("Authorization") for seen in tls_site.log} == {None}


def test_an_unknown_authority_is_refused_until_it_is_trusted(crawl, tls_site, monkeypatch):
    crawl.fetch(tls_site).failed_with(1, "untrusted certificate", "--ca-bundle")
    crawl.fetch(tls_site, "--ca-bundle", "none.pem").failed_with(2, "none.pem")
    monkeypatch.setenv("SSL_CERT_FILE", "ca.pem")
    assert_exact(crawl.graph(tls_site), DEMO["2.0"])


def test_an_authority_without_the_extensions_that_strict_checks_want(crawl, serve, tmp_path):
    """As `openssl req -x509` makes them: no keyUsage, which Python 3.13's defaults refuse."""
    openssl = [program("openssl"), "req", "-x509", "-nodes", "-newkey", "ec", "-pkeyopt"]
    openssl.append("ec_paramgen_curve:P-256")
    for arguments in (
        "-subj /CN=CA -keyout ca.key -out ca.pem",
        "-subj /CN=docs -keyout docs.key -out docs.pem -CA ca.pem -CAkey ca.key "
        "-addext subjectAltName=IP:127.0.0.1",
    ):
        subprocess.run([*openssl, *arguments.split()], check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain("docs.pem", "docs.key")
    server = serve(site_files(), tls=context)
    assert_exact(crawl.graph(server, "--ca-bundle", "ca.pem"), DEMO["2.0"])


def test_what_is_wrong_with_a_bundle_or_a_certificate_is_named(crawl, tls_site, tmp_path):
    trustme.CA().cert_pem.write_to_path(tmp_path / "other.pem")
    (tmp_path / "ca.der").write_bytes(ssl.PEM_cert_to_DER_cert((tmp_path / "ca.pem").read_text()))
    crawl.fetch(tls_site, "--ca-bundle", "other.pem").failed_with(1, "other.pem lacks its issuer")
    crawl.fetch(tls_site, "--ca-bundle", "ca.der").failed_with(2, "ca.der", "no PEM certificate")
    by_name = crawl.fetch(tls_site.url.replace("127.0.0.1", "localhost"), "--ca-bundle", "ca.pem")
    by_name.failed_with(1, "not valid for 'localhost'")
    assert "--ca-bundle" not in by_name.err


def test_proxy_variables(crawl, site, serve, monkeypatch):
    origin = serve()
    monkeypatch.setenv("HTTP_PROXY", site.url)
    assert_exact(crawl.graph(origin), DEMO["2.0"])
    assert not origin.log
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    crawl.fetch(origin).failed_with(1, "No Doxygen build")


NGINX = """
daemon off; master_process off; pid {home}/nginx.pid; error_log {home}/error.log;
events {{}}
http {{
    log_format short '$status $gzip_ratio'; access_log {home}/access.log short;
    client_body_temp_path {home}; proxy_temp_path {home}; fastcgi_temp_path {home};
    uwsgi_temp_path {home}; scgi_temp_path {home};
    gzip on; gzip_types *;
    server {{
        listen 127.0.0.1:{port} ssl; root {home}/site; autoindex on;
        ssl_certificate {home}/server.pem; ssl_certificate_key {home}/server.pem;
    }}
}}
"""


@pytest.fixture
def nginx(tmp_path, certificate):
    executable = program("nginx")
    write_files(
        tmp_path / "site", {name: body for name, body in site_files().items() if "/" in name}
    )
    for path in (tmp_path / "site").rglob("*"):  # A site that is this new would be checked anew.
        os.utime(path, (1_700_000_000, 1_700_000_000))
    certificate.private_key_and_cert_chain_pem.write_to_path(tmp_path / "server.pem")
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    (tmp_path / "nginx.conf").write_text(NGINX.format(home=tmp_path, port=port))
    with subprocess.Popen([executable, "-c", tmp_path / "nginx.conf"]) as process:
        while process.poll() is None and not (tmp_path / "nginx.pid").exists():
            time.sleep(0.02)
        yield f"https://127.0.0.1:{port}/"
        process.terminate()


def test_end_to_end_against_nginx_with_tls_and_gzip(crawl, nginx, tmp_path):
    trust = ("--ca-bundle", "ca.pem")
    found = crawl.ok("versions", "--base-url", nginx, *trust, "--json").json["versions"]
    assert [version["name"] for version in found] == ["1.0", "2.0"]
    graph = crawl.graph(nginx, *trust)
    assert_exact(graph, DEMO["2.0"])
    repeat = crawl.ok("--base-url", nginx, "--version", "2.0", *trust, "--json").json
    assert repeat["requests"] == 2
    assert crawl.graph(nginx, *trust, "--refresh") == graph
    log = [line.split() for line in (tmp_path / "access.log").read_text().splitlines()]
    assert sum(status == "304" for status, _ in log) > 50
    assert sum(status == "200" and ratio != "-" for status, ratio in log) > 50
