"""What has been included at each line of the user's files.

Sets are integers with one bit a node. The first nodes are the spellings that name none of the
user's files; the files follow.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import cache
from typing import NamedTuple

from crawler.analysis.graph.walks import bit_set, closures, members_of
from crawler.upgrading.project.user_files import Included, UserFile


class Taken(NamedTuple):
    """Whether a line is compiled with the old and with the new version. None if that is unknown."""

    old: bool | None = True
    new: bool | None = True


class Visible(NamedTuple):
    """The nodes that may be included with the old version, and surely or maybe with the new."""

    old: int = 0
    sure: int = 0
    maybe: int = 0

    def plus(self, other: "Visible", taken: Taken = Taken()) -> "Visible":  # noqa: B008
        return Visible(
            self.old if taken.old is False else self.old | other.old,
            self.sure | other.sure if taken.new else self.sure,
            self.maybe if taken.new is False else self.maybe | other.maybe,
        )

    def only(self, nodes: int) -> "Visible":
        return Visible(self.old & nodes, self.sure & nodes, self.maybe & nodes)


class Nodes:
    """Gives a number to each of the user's files, and to each other header that they include."""

    def __init__(self, files: Sequence[UserFile]) -> None:
        self.files = files
        spellings = (each.spelled for file in files for each in file.includes if each.file is None)
        self.spellings = list(dict.fromkeys(spellings))
        self.outside = (1 << len(self.spellings)) - 1
        self._numbers = {spelled: number for number, spelled in enumerate(self.spellings)}
        sources = [file.path for file in files if file.is_source]
        self._has_c = not sources or any(path.endswith(".c") for path in sources)
        self._closures = cache(closures)  # Without conditions, every choice of edges is the same.

    def may_be_c(self, file: int) -> bool:
        """A header may be compiled as C if a source is, or if no source tells."""
        own = self.files[file]
        return own.path.endswith(".c") if own.is_source else self._has_c

    def of_file(self, file: int) -> int:
        return len(self.spellings) + file

    def of_include(self, included: Included) -> int:
        is_outside = included.file is None
        return self._numbers[included.spelled] if is_outside else self.of_file(included.file or 0)

    def spellings_in(self, nodes: int) -> list[str]:
        return [self.spellings[node] for node in members_of(nodes & self.outside)]

    def files_in(self, nodes: int) -> Iterator[int]:
        return members_of(nodes >> len(self.spellings))

    def reach(self, follows: Callable[[int, Included], bool]) -> list[int]:
        """Per node, itself and all that it reaches by the includes that `follows` accepts."""
        edges = tuple(
            tuple(self.of_include(each) for each in file.includes if follows(number, each))
            for number, file in enumerate(self.files)
        )
        return self._closures(((),) * len(self.spellings) + edges)


class Inclusion:
    """Follows the user's includes as a compiler would. `taken` says whether a line is compiled."""

    def __init__(self, nodes: Nodes, taken: Callable[[int, int], Taken]) -> None:
        self.nodes = nodes
        self._files = nodes.files
        self._taken = [
            {each.directive.line: taken(number, each.directive.line) for each in file.includes}
            for number, file in enumerate(nodes.files)
        ]

        def reach(accepts: Callable[[Taken], bool]) -> list[int]:
            return nodes.reach(lambda file, each: accepts(self._taken[file][each.directive.line]))

        self._reach = list(
            map(
                Visible,
                reach(lambda taken: taken.old is not False),
                reach(lambda taken: taken.new is True),
                reach(lambda taken: taken.new is not False),
            )
        )
        included = {each.file for file in self._files for each in file.includes}
        self.units = [
            number
            for number, file in enumerate(self._files)
            if number not in included or file.has_command
        ]
        """The files that are compiled by themselves, and the headers that nothing includes."""
        self._add_cycles_as_units()
        self._compiled = Visible()
        for unit in self.units:
            self._compiled = self._compiled.plus(self.whole(unit))

    def _add_cycles_as_units(self) -> None:
        """Headers that only include one another would otherwise be in no unit."""
        reach, reached = self.nodes.reach(lambda *_: True), 0
        for unit in self.units:
            reached |= reach[self.nodes.of_file(unit)]
        for number in range(len(self._files)):
            if not reached >> self.nodes.of_file(number) & 1:
                self.units.append(number)
                reached |= reach[self.nodes.of_file(number)]

    def whole(self, file: int) -> Visible:
        """A file and all that it reaches."""
        return self._reach[self.nodes.of_file(file)]

    def is_compiled(self, file: int) -> bool | None:
        """With the new version. None if only includes under an unsettled `#if` lead to it."""
        bit = 1 << self.nodes.of_file(file)
        return True if self._compiled.sure & bit else None if self._compiled.maybe & bit else False

    def before(self, file: int, line: int) -> Visible:
        """The file, and what its includes above a line bring in whenever that line is compiled."""
        bit = 1 << self.nodes.of_file(file)
        visible = Visible(bit, bit, bit)
        directives = self._files[file].directives
        here = directives.region_at(line)
        for included in self._files[file].includes:
            if included.directive.line >= line:
                break
            taken = self._taken[file][included.directive.line]
            if taken.new is None and here and here.condition:
                condition = included.directive.condition or ""
                is_implied = f"{here.condition} && ".startswith(f"{condition} && ")
                region = directives.region_at(included.directive.line)
                if (is_implied and "|" not in here.condition) or (region and line <= region.last):
                    taken = Taken()
            visible = visible.plus(self._reach[self.nodes.of_include(included)], taken)
        return visible

    def contexts(self, files: set[int], relevant: int) -> dict[int, list[tuple[Visible, bool]]]:
        """For each of `files` and each unit that includes it: what the unit has included before
        it, and whether the unit surely includes it.

        Only the `relevant` nodes are kept, so that most units give the same context.
        """
        wanted = bit_set(map(self.nodes.of_file, files))
        found: dict[int, set[tuple[Visible, bool]]] = {file: set() for file in files}
        for unit in self.units:
            if self.whole(unit).maybe & wanted:
                for file, visible, is_sure in self._walk(unit, wanted):
                    if file in found:
                        found[file].add((visible.only(relevant), is_sure))
        return {file: sorted(found[file], key=lambda c: (not c[1], c[0])) for file in files}

    def _walk(self, unit: int, wanted: int) -> Iterator[tuple[int, Visible, bool]]:
        """Follows a unit's includes in order, but only into the files that lead to `wanted`."""
        yield unit, Visible(), True
        entered = 1 << self.nodes.of_file(unit)
        visible = Visible(entered, entered, entered)
        stack = [(unit, iter(self._files[unit].includes), True)]
        while stack:
            file, includes, is_sure = stack[-1]
            if (included := next(includes, None)) is None:
                stack.pop()
                continue
            taken = self._taken[file][included.directive.line]
            if not is_sure and taken.new:
                taken = Taken(taken.old, None)
            node = self.nodes.of_include(included)
            reach = self._reach[node]
            if included.file is not None and reach.maybe & wanted and taken.new is not False:
                if not entered >> node & 1:
                    entered |= 1 << node
                    yield included.file, visible, bool(taken.new)
                    stack.append(
                        (included.file, iter(self._files[included.file].includes), bool(taken.new))
                    )
                    reach = Visible(1 << node, 1 << node, 1 << node)
                elif any(included.file == open_file for open_file, _, _ in stack):
                    continue
            visible = visible.plus(reach, taken)
