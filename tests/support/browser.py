"""The system's Chromium, cut off from the network."""

from contextlib import contextmanager
from urllib.parse import urlencode

from playwright.sync_api import sync_playwright

from tests.support.needs import program

_OFFLINE = ["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND"]


@contextmanager
def chromium():
    executable = program("chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=executable, args=_OFFLINE)


_VISIT = """async ([hashes, selectors]) => {
  const settled = () => new Promise((done) => {
    const { port1, port2 } = new MessageChannel();
    port1.onmessage = done;
    port2.postMessage(null);
  });
  const CLOSED = "details:not([open]), .more:not([hidden]), button.rest";
  const seen = [];
  for (const hash of hashes) {
    location.hash = hash;
    await settled();
    for (let closed; (closed = document.querySelector(CLOSED)); ) {
      if (closed.matches("details")) closed.open = true;
      closed.dispatchEvent(new Event(closed.open ? "toggle" : "click"));
    }
    for (const link of document.querySelectorAll(".said a[title]")) link.textContent = link.title;
    const texts = (selector) => [...document.querySelectorAll(selector)].map((e) => e.textContent);
    seen.push(selectors.map(texts));
  }
  return seen;
}"""


def read_views(page, routes, *selectors):
    """Per route of an open explorer, the texts that each selector finds with all lists unfolded."""
    return page.evaluate(_VISIT, [[urlencode(route) for route in routes], selectors])
