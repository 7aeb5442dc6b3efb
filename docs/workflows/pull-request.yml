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
  # Doxygen's settings for your library. PREDEFINED decides which #if branches count.
  LIBRARY_SETTINGS: |
    INPUT = .
    INCLUDE_PATH = include src
    EXCLUDE_PATTERNS = */third_party/*
    PREDEFINED =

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
          sudo apt-get update
          sudo apt-get install --yes --no-install-recommends doxygen
          # Without ./, pip would take a folder's name for that of a package on PyPI.
          if [ -d "./$DOXYCRAWL_SOURCE" ]; then DOXYCRAWL_SOURCE="./$DOXYCRAWL_SOURCE"; fi
          pip install "$DOXYCRAWL_SOURCE"

      - name: Document the base and the pull request
        run: |
          document() {
            git worktree add --quiet --detach "$RUNNER_TEMP/$1-sources" "$2"
            (cd "$RUNNER_TEMP/$1-sources" && doxygen -) <<END
          $LIBRARY_SETTINGS
          PROJECT_NAME = "${GITHUB_REPOSITORY#*/}"
          PROJECT_NUMBER = "$3"
          OUTPUT_DIRECTORY = "$RUNNER_TEMP"
          HTML_OUTPUT = $1
          STRIP_FROM_PATH = .
          RECURSIVE = YES
          EXTRACT_ALL = YES
          SOURCE_BROWSER = YES
          HAVE_DOT = NO
          GENERATE_LATEX = NO
          SEARCHENGINE = NO
          QUIET = YES
          WARN_LOGFILE = /dev/null
          END
          }
          document base HEAD^1 "$(git rev-parse --short HEAD^1)"
          document head HEAD "${GITHUB_REF_NAME%/merge}-merged"

      - name: Check the rules
        run: |
          check=(crawl check "$RUNNER_TEMP/head" --against "$RUNNER_TEMP/base" --rules "$RULES")
          if [ -f "$BASELINE" ]; then check+=(--baseline "$BASELINE"); fi
          # The next command exits with the same code, and that decides the job.
          "${check[@]}" --format markdown >> "$GITHUB_STEP_SUMMARY" || true
          "${check[@]}" --format github

      - name: Summarise what changed
        if: ${{ !cancelled() }}
        run: crawl diff "$RUNNER_TEMP/base" "$RUNNER_TEMP/head" --format markdown >> "$GITHUB_STEP_SUMMARY"
