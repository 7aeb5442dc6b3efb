"""Which files are the user's own, so that `--fix` may edit them."""

from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path

from crawler.upgrading.project.find import Selection
from crawler.upgrading.project.vendored import VENDOR_FOLDER


class Ownership:
    """Links are followed first, so none leads an edit out of the user's paths."""

    def __init__(self, selection: Selection) -> None:
        arguments = [argument.resolve() for argument in selection.arguments]
        self._trees = {path for path in arguments if path.is_dir()}
        self._folders = {path.parent for path in arguments if path.is_file()} - {
            database.resolve().parent for database in selection.databases
        }
        self._source_trees = {
            tree
            for database, sources in selection.databases.items()
            for tree in _source_trees(database.resolve(), sources)
        }

    def is_own(self, path: Path) -> bool:
        """Whether a file is below a given folder, beside a given file, or among a database's."""
        path = path.resolve()
        if path.parent in self._folders or not self._trees.isdisjoint(path.parents):
            return True
        for folder in path.parents:
            if folder in self._source_trees:
                return True
            if VENDOR_FOLDER.fullmatch(folder.name) or _is_repository(folder):
                break
        return False


def _source_trees(database: Path, sources: Sequence[Path]) -> Iterator[Path]:
    """The folders of the sources, and the rest of their project if the database lies in it."""
    is_repository = cache(_is_repository)
    for folder in {source.parent.resolve() for source in sources}:
        yield folder
        for above in (folder, *folder.parents):
            if above == Path.home():  # Its repository holds settings, and its `src` projects.
                break
            if is_repository(above):
                yield from [above] * database.is_relative_to(above)
                break
            is_near = above.parent in database.parents[:2] and above.parent != Path.home()
            if above.name in ("src", "source") and is_near:
                yield from (above, above.with_name("include"), above.with_name("inc"))


def _is_repository(folder: Path) -> bool:
    return (folder / ".git").exists()
