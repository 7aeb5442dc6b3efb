"""Yardsticks that run as processes of their own: `peers.py NAME ARGUMENT...`."""

import sys
from pathlib import Path


def scrapy_download(url_list, concurrency, cache):
    import scrapy
    from scrapy.crawler import CrawlerProcess

    urls, received = Path(url_list).read_text().split(), []

    class Maps(scrapy.Spider):
        name, start_urls = "maps", urls

        def parse(self, response):
            received.append(response.status)

    settings = {
        "CONCURRENT_REQUESTS": int(concurrency),
        "CONCURRENT_REQUESTS_PER_DOMAIN": int(concurrency),
        "DOWNLOAD_DELAY": 0,
        "HTTPCACHE_ENABLED": True,
        "HTTPCACHE_DIR": cache,
        "HTTPERROR_ALLOWED_CODES": [404],
        "LOG_LEVEL": "ERROR",
        "TELNETCONSOLE_ENABLED": False,
    }
    process = CrawlerProcess(settings)
    process.crawl(Maps)
    process.start()
    assert len(received) == len(urls)


def httpx_download(url_list, concurrency):
    """The least that httpx can do: raw bodies from a transport, with no client around it."""
    import asyncio
    import ssl

    sys.modules["httpx._main"] = None  # As the crawl does.
    import httpx

    urls = iter(Path(url_list).read_text().split())
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)

    async def work():
        async with httpx.AsyncHTTPTransport(context) as connection:
            for url in urls:
                response = await connection.handle_async_request(httpx.Request("GET", url))
                assert [x async for x in response.aiter_raw()] or response.status_code == 404

    async def download():
        await asyncio.gather(*(work() for _ in range(int(concurrency))))

    asyncio.run(download())


def selectolax_read(folder):
    from selectolax.lexbor import LexborHTMLParser

    attributes = 0
    for path in Path(folder).glob("*.map"):
        attributes += sum(
            len(a.attributes) for a in LexborHTMLParser(path.read_bytes()).css("area")
        )
    assert attributes


def report_timings(report, file):
    """Prints the seconds to open the report, and the longest that any view then takes."""
    import time

    from tests.support.browser import chromium

    visit = """async (hash) => {
      const start = performance.now();
      await new Promise((done) => { addEventListener("hashchange", done); location.hash = hash; });
      await new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
      return (performance.now() - start) / 1000;
    }"""
    with chromium() as browser:
        page = browser.new_page()
        start = time.perf_counter()
        page.goto(Path(report).as_uri())
        page.locator(".stat").first.wait_for()
        opened = time.perf_counter() - start
        views = ("matrix", "search&q=h", f"file&file={file}", "changes")
        print(opened, max(page.evaluate(visit, f"#view={view}") for view in views))


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
