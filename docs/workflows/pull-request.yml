name: Includes

on: pull_request

permissions:
  contents: read

env:
  # Where pip finds doxycrawl: a git+https:// URL, or its folder here, such as ./tools/doxycrawl.
  # It stands in this file, since a pull request from a fork gets no repository variables.
  DOXYCRAWL_SOURCE: ""
  RULES: include-rules.toml
  # Written by `crawl check --update-baseline`. It is used if it exists.
  BASELINE: include-baseline.json

jobs:
  includes:
    runs-on: ubuntu-latest
    timeout-minutes: 20
    steps:
      # This checks out the pull request merged into its base, so HEAD^1 is the base.
      - uses: actions/checkout@v6
        with:
          fetch-depth: 2
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - name: Install
        run: |
          : "${DOXYCRAWL_SOURCE:?Set it at the top of this workflow.}"
          # Without ./, pip would take a folder's name for that of a package on PyPI.
          if [ -d "./$DOXYCRAWL_SOURCE" ]; then DOXYCRAWL_SOURCE="./$DOXYCRAWL_SOURCE"; fi
          pip install "$DOXYCRAWL_SOURCE"

      - name: Check the rules
        run: |
          crawl . --version HEAD^1 --quiet
          check=(crawl check . --against HEAD^1 --rules "$RULES")
          if [ -f "$BASELINE" ]; then check+=(--baseline "$BASELINE"); fi
          # The next command exits with the same code, and that decides the job.
          "${check[@]}" --format markdown >> "$GITHUB_STEP_SUMMARY" || true
          "${check[@]}" --format github

      - name: Summarise what changed
        if: ${{ !cancelled() }}
        run: crawl diff HEAD^1 . --format markdown >> "$GITHUB_STEP_SUMMARY"
