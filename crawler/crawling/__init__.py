"""One version's crawl, from its file list to its stored graph.

`crawl` has the public entry points. `online` asks `freshness` whether the cache is current, and
otherwise runs an `attempt`; `offline` replays the cache. Both call `build`, whose `survey` decides
what to read and gets it through `resources`. `results` has what they report.

A check of the user's code needs only some headers: `releases` opens each release as an `excerpt`.
`loose` reads map files that belong to no site.
"""
