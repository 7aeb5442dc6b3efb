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
    outputs:
      tracker: ${{ steps.tracker.outputs.artifact_id }}
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - name: Install doxycrawl
        # Without ./, pip would take a folder's name for that of a package on PyPI.
        run: |
          if [ -d "./${SOURCE:?Set the variable DOXYCRAWL_SOURCE.}" ]; then SOURCE="./$SOURCE"; fi
          pip install "$SOURCE"
        env:
          # A repository variable: a git+https:// URL of doxycrawl, or its folder here, as ./doxycrawl.
          SOURCE: ${{ vars.DOXYCRAWL_SOURCE }}
      - uses: actions/cache/restore@v5
        with:
          path: |
            cache
            out
            public
          key: doxycrawl-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: doxycrawl-
      - run: crawl sync --config sync.toml
        env:
          GITHUB_TOKEN: ${{ github.token }}
      # A key is written once, so each run saves a new one. A failed run has progress to keep too.
      - uses: actions/cache/save@v5
        if: always()
        with:
          path: |
            cache
            out
            public
          key: doxycrawl-${{ github.run_id }}-${{ github.run_attempt }}
      - uses: actions/upload-artifact@v7
        if: always()
        with:
          name: include-graphs
          path: out
      # Also after a failed sync: the index then says which site failed.
      - uses: actions/upload-pages-artifact@v5
        id: tracker
        if: ${{ !cancelled() && vars.DOXYCRAWL_PAGES == 'true' && hashFiles('public/index.html') }}
        with:
          path: public

  deploy:
    needs: sync
    if: ${{ !cancelled() && needs.sync.outputs.tracker }}
    runs-on: ubuntu-latest
    permissions:
      pages: write
      id-token: write
    environment:
      name: github-pages
      url: ${{ steps.deployment.outputs.page_url }}
    steps:
      - uses: actions/deploy-pages@v5
        id: deployment
