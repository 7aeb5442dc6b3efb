"""How the demo's site is told from real ones in a cache that holds both."""

import re

DEMO_PATH = "/tidepool-demo/"


def is_demo_site(url: str) -> bool:
    return bool(re.fullmatch(rf"http://127\.0\.0\.1:\d+{DEMO_PATH}", url))
