"""python -m tests.benchmarks [--runs N] [PART...]. See docs/performance.md."""

import argparse
import tempfile
from importlib import import_module
from pathlib import Path


def main():
    modules = sorted(Path(__file__).parent.glob("[a-z]*.py"))
    parts = [path.stem for path in modules if "\ndef run(scratch" in path.read_text()]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(parts)} (default: all)")
    parser.add_argument("--runs", type=int, default=3)
    arguments = parser.parse_args()
    for name in arguments.parts or parts:
        with tempfile.TemporaryDirectory() as scratch:
            import_module(f"tests.benchmarks.{name}").run(Path(scratch), arguments.runs)


if __name__ == "__main__":
    main()
