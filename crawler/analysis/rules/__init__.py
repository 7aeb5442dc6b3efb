"""The rules of `crawl check`, and checking a graph against them.

- `kinds` has a struct for each kind of rule.
- `check` is the entry point. It runs each rule's checker, and combines the outcomes.
- `forbidden`, `acyclic`, `budget` and `providing` are the checkers.
- `subject` gives the checkers the graph as bit sets, and matches a rule's patterns.
- `outcome` has what a checker returns: violations, doubts and baseline entries.

To add a kind of rule:

1. In `kinds.py`, add its struct, and add that to `Rule` and to `KINDS`. The rules file is decoded
   from these, so it needs no parser.
2. Write its checker in a new module here. `acyclic.py` is the shortest example. A checker takes the
   `Subject`, the rule and the rule's baseline entries, and returns an `Outcome`. It gets its files
   from `Subject.select`, less `Subject.other_languages`, and judges proven includes only. It
   passes the violations through `split_by_baseline` or, if they have a size, compares that with
   the baseline as `budget.py` does. Each of `index.gaps` that could hide a violation must become
   an `Undetermined`, or else the rule would pass on what the site does not show.
3. Add a case to `_check_rule` in `check.py`. mypy reports a missing one.
4. If its violations are not chains of includes, add a `kind` to `Violation`, make sure that
   `Violation.entries` tells them apart in a baseline, and word them in `render/check.py`.
5. Export the struct from `crawler/__init__.py`, describe it in `docs/rules.md`, and pin its
   names with `PIN_SURFACE=1 pytest tests/api`.

A rule that compares two versions also needs the older one loaded. `cli/commands/check.py` and
`scheduled/gate.py` do so when they see a `KeepsProviding`.
"""
