"""Fetching over HTTP. No other package uses httpx or tenacity.

From the top down: `fetcher` gets a resource, with the retries of `retry` and the help of `soft404`.
`session` makes one attempt, obeying robots.txt and the throttle. `client` makes one exchange.
`github` lists the folders of a GitHub Pages site.
"""
