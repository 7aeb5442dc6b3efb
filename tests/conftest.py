import gc
import os
import shutil
import tarfile
from pathlib import Path

import pytest
from filelock import FileLock
from hypothesis import settings

pytest.register_assert_rewrite("tests.support")

from tests.support.browser import chromium
from tests.support.commands import Crawl, finish, start
from tests.support.guard import sitecustomize
from tests.support.internals import site_files
from tests.support.needs import NO_SHARED, shared
from tests.support.server import Server

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


def pytest_collection_finish():
    """Most commands run in this process, where the collector would keep walking all of pytest."""
    gc.freeze()
    gc.set_threshold(50_000, 20, 100)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("CI") and NO_SHARED not in report.longrepr[2]:
        report.outcome, report.longrepr = "failed", f"CI allows no skip: {report.longrepr[2]}"
    return report


@pytest.fixture
def tmp_path(request, tmp_path_factory):
    """As pytest's own, but in one folder for each test module.

    `crawl upgrade` mirrors each folder above a source with a link for every entry. Beside the
    folders of all earlier tests, that would take longer than the compiler does.
    """
    home = tmp_path_factory.getbasetemp() / f"{request.path.parent.name}-{request.path.stem}"
    home.mkdir(exist_ok=True)
    folder = home / f"{request.node.originalname[:22]}_{len(list(home.iterdir()))}"
    folder.mkdir()
    return folder


@pytest.fixture(autouse=True)
def isolated(tmp_path, monkeypatch):
    """No test sees the developer's cache, credentials or proxy."""
    for name in list(os.environ):
        if name.lower().endswith("_proxy") or name.startswith(("CRAWL_", "GITHUB_")):
            monkeypatch.delenv(name)
    monkeypatch.setenv("CRAWL_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    monkeypatch.setenv("PYTHONPATH", str(Path(sitecustomize.__file__).parent))
    monkeypatch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)  # Each child would compile anew.
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def crawl(capsys):
    return Crawl(capsys)


@pytest.fixture
def serve():
    servers = []

    def start_server(content=None, **options):
        servers.append(Server({} if content is None else content, **options))
        return servers[-1]

    yield start_server
    for server in servers:
        server.stop()


@pytest.fixture(scope="session")
def demo_files():
    return site_files()


@pytest.fixture
def site(serve, demo_files):
    """The demo site, versions 1.0 and 2.0."""
    return serve(dict(demo_files))


@pytest.fixture(scope="session")
def demo_cache(demo_files, tmp_path_factory):
    """A plain crawl of both versions, from a server that is gone. Copy it before use."""
    server, folder = Server(demo_files), tmp_path_factory.mktemp("demo")
    flags = "--base-url", server.url, "--version", "1.0", "--version", "2.0", "--cache-dir", folder
    ran = finish(start(*flags, env={**os.environ, "no_proxy": "*"}))
    server.stop()
    assert ran.code == 0, ran.err
    return folder


@pytest.fixture(scope="session")
def real_site(tmp_path_factory):
    """Unpacks a real site once for all workers, and gives its folder."""
    base = tmp_path_factory.getbasetemp()
    home = (base.parent if os.environ.get("PYTEST_XDIST_WORKER") else base) / "real-sites"
    home.mkdir(exist_ok=True)

    def unpack(name):
        archive = shared(f"sites/{name}.tar.xz")
        with FileLock(home / f"{name}.lock"):
            if not (home / name).exists():
                with tarfile.open(archive) as tar:
                    tar.extraction_filter = getattr(tarfile, "data_filter", None)
                    tar.extractall(home / f"{name}.part")
                shutil.move(home / f"{name}.part" / name, home / name)
        return home / name

    return unpack


@pytest.fixture
def browser():
    """Not shared between tests: Playwright's event loop would get in the way of a crawl's."""
    with chromium() as launched:
        yield launched


@pytest.fixture
def page(browser):
    """A tab that must end with no console error and no request beyond the file it opened."""
    tab, problems = browser.new_page(viewport={"width": 1280, "height": 800}), []
    tab.set_default_timeout(15_000)
    tab.on("console", lambda message: message.type == "error" and problems.append(message.text))
    tab.on("pageerror", lambda error: problems.append(error))
    tab.on("request", lambda sent: sent.url.endswith("/report.html") or problems.append(sent.url))
    yield tab
    tab.close()
    assert not problems
