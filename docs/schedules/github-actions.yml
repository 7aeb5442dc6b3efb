name: Include graphs

on:
  schedule:
    - cron: "17 3 * * *"
  workflow_dispatch:

permissions:
  contents: read

concurrency: doxycrawl

jobs:
  sync:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - run: pip install "$SOURCE"
        env:
          # A repository variable: a git+https:// URL of doxycrawl, or its folder here.
          SOURCE: ${{ vars.DOXYCRAWL_SOURCE }}
      - uses: actions/cache/restore@v4
        with:
          path: |
            cache
            out
          key: doxycrawl-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: doxycrawl-
      - run: crawl sync --config sync.toml
        env:
          GITHUB_TOKEN: ${{ github.token }}
      # A key is written once, so each run saves a new one. A failed run has progress to keep too.
      - uses: actions/cache/save@v4
        if: always()
        with:
          path: |
            cache
            out
          key: doxycrawl-${{ github.run_id }}-${{ github.run_attempt }}
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: include-graphs
          path: out
