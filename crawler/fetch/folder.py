"""A local folder as a site."""

from collections.abc import Callable
from pathlib import Path
from typing import Self, TypeVar

from crawler.errors import UsageError
from crawler.fetch.outcomes import (
    NO_VALIDATORS,
    Absent,
    Expect,
    Failed,
    Fault,
    Folders,
    Outcome,
    Parser,
    Validators,
    checked,
)
from crawler.model.options import Options
from crawler.model.paths import is_safe_name
from crawler.model.site import Site

T = TypeVar("T")


class FolderFetcher:
    """Reads each resource from disk, afresh every time."""

    traffic = (0, 0)
    met_denials = False

    def __init__(self, site: Site, options: Options) -> None:
        self.notes: list[str] = []
        self._root = site.folder
        self._options = options
        if not self._root.is_dir():
            raise UsageError(
                f"There is no folder {self._root}. Check the path, or start a URL with https://."
            )

    def for_build(self, file_list: str, parse: Callable[[bytes], object]) -> Self:
        """A folder does not go down, so there is nothing to remember."""
        return self

    async def folders_in(self, folder: str) -> Folders:
        try:
            names = sorted(path.name for path in (self._root / folder).iterdir() if path.is_dir())
        except OSError:
            return Folders()
        return Folders(tuple(n for n in names if is_safe_name(n) and not n.startswith(".")))

    async def get(
        self,
        name: str,
        parse: Parser[T],
        validators: Validators = NO_VALIDATORS,
        expect: Expect = Expect.PRESENT,
    ) -> Outcome[T]:
        try:
            path = self._file_for(name)
            if path is None:
                return Absent()
            if path.stat().st_size > self._options.max_body_bytes:
                return Failed.too_large(self._options.max_body_mb)
            return await checked(name, path.read_bytes(), parse)
        except OSError as error:
            return Failed(Fault.DENIED, error.strerror or "it cannot be read")

    def _file_for(self, name: str) -> Path | None:
        """As a web server would: a folder stands for its index, and `.html` may be left out."""
        path = self._root / name
        if not name or name.endswith("/"):
            paths = [path / "index.html", *sorted(path.glob("index.*htm*"))]
        else:
            paths = [path] if path.suffix else [path, path.with_suffix(".html")]
        return next(filter(Path.is_file, paths), None)
