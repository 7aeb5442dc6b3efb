"""A random library, its next release, and programs that use it."""

import copy
import random
from dataclasses import dataclass, field

_CONDITIONS = ["ifdef _WIN32", "ifndef _WIN32", "ifdef LIB_OPTION", "ifndef LIB_OPTION"]
_OUTSIDE = ["vector", "string", "kelp/kelp.h", "lib/config.h", "lib_export.h", "opencv2/core.hpp"]


@dataclass
class Source:
    includes: dict = field(default_factory=dict)
    """The condition, or None, by spelling."""
    declarations: list = field(default_factory=list)
    warns: bool = False

    def text(self):
        lines = ["#pragma once", *['#warning "deprecated"'] * self.warns]
        for spelled, condition in self.includes.items():
            lines += _under(condition, f"#include <{spelled}>")
        return "\n".join([*lines, *self.declarations, ""])


def _under(condition, line):
    return [f"#{condition}", line, "#endif"] if condition else [line]


def spelling(path):
    return path.partition("/")[2]


def _declarations(n):
    """Each with a statement that uses it."""
    return {
        f"namespace lib {{ struct Type{n} {{ int x; }}; }}": f"lib::Type{n} t{n};",
        f"namespace lib {{ int call{n}(int); }}": f"int c{n} = lib::call{n}(1);",
        f"int plain{n}(int);": f"int p{n} = plain{n}(1);",
        f"#define LIB_SIZE{n} {n}": f"int s{n} = LIB_SIZE{n};",
        f"namespace lib {{ struct Sum{n} {{}}; }}": f"lib::Sum{n} u{n}; int v{n} = u{n} + 1;",
        f"namespace lib {{ int operator+(struct Sum{n} a, int b); }}": "",
    }


class Evolving:
    """`old` and `new` hold each file by its path."""

    def __init__(self, seed, size=24):
        self._chance = chance = random.Random(seed)
        self.old, self._uses = {}, {}
        for n in range(size):
            folder = chance.choice(["include/lib"] * 5 + ["include/lib/detail", "src"])
            earlier = [spelling(path) for path in self.old if path.startswith("include")]
            included = chance.sample(earlier, min(len(earlier), chance.randrange(3)))
            included += [each for each in _OUTSIDE if chance.random() < 0.08]
            conditions = [None] * 12 + _CONDITIONS
            includes = {spelled: chance.choice(conditions) for spelled in included}
            self.old[f"{folder}/part{n}.h"] = Source(includes, list(_declarations(n)))
            self._uses |= _declarations(n)
        for n in range(3):
            included = chance.sample(sorted(self.old), 3)
            self.old[f"src/unit{n}.cpp"] = Source(
                {spelling(p): None for p in included if p[-1] == "h"}
            )
        self.new = copy.deepcopy(self.old)
        changes = [getattr(self, name) for name in dir(self) if name.startswith("_change_")]
        for change in chance.sample(changes, len(changes)):
            change(self._header())

    def texts(self, release):
        return {path: source.text() for path, source in getattr(self, release).items()}

    def program(self):
        """It includes a header or two, and uses some of what they bring in."""
        chance = self._chance
        public = [path for path in self.old if path.startswith("include/lib/part")]
        reached = chance.sample(public, chance.choice([1, 1, 2]))
        lines = [f"#include <{spelling(path)}>" for path in reached]
        lines += [f"#include <{each}>" for each in _OUTSIDE[2:] if chance.random() < 0.08]
        for path in reached:
            included = (f"include/{each}" for each in self.old[path].includes)
            reached += [each for each in included if each in self.old and each not in reached]
        uses = [self._uses[each] for path in reached for each in self.old[path].declarations]
        uses.append("std::vector<std::string> words;")
        uses += [f"int n = lib::call{chance.randrange(30)}(1);"] * (chance.random() < 0.3)
        return "\n".join([*lines, *(use for use in uses if chance.random() < 0.6), ""])

    def _header(self):
        return self._chance.choice([path for path in self.new if path.endswith(".h")])

    def _take(self, path):
        declarations = self.new[path].declarations
        return [declarations.pop(self._chance.randrange(len(declarations)))] if declarations else []

    def _rename(self, path, successor):
        source = self.new.pop(path)
        for each in self.new.values():
            if spelling(path) in each.includes:
                condition = each.includes.pop(spelling(path))
                each.includes |= {spelling(successor): condition} if successor else {}
        return source

    def _change_drop_includes(self, path):
        self.new[path].includes.clear()

    def _change_conditions(self, path):
        includes = self.new[path].includes
        includes |= {spelled: self._chance.choice(_CONDITIONS) for spelled in includes}

    def _change_delete_a_name(self, path):
        self._take(path)

    def _change_move_a_name(self, path):
        self.new[self._header()].declarations += self._take(path)

    def _change_split_off(self, path):
        folder = self._chance.choice(["include/lib", "include/lib/detail"])
        self.new[f"{folder}/split.h"] = Source({}, [*self._take(path), *self._take(path)])

    def _change_namespace(self, path):
        moved = [each.replace("lib {", "lib::v2 {") for each in self._take(path)]
        self.new[self._header()].declarations += moved

    def _change_make_a_name_optional(self, path):
        for declaration in self._take(path):
            self.new[path].declarations.append("\n".join(_under("ifndef LIB_LEAN", declaration)))
        self.new[self._header()].declarations += ["#define LIB_LEAN"] * self._chance.randrange(2)

    def _change_move_header(self, path):
        successor = path.replace("/part", "/moved/part")
        self.new[successor] = self._rename(path, successor)

    def _change_rename_header(self, path):
        self.new["include/lib/renamed.h"] = self._rename(path, "include/lib/renamed.h")

    def _change_replace_header(self, path):
        self._rename(path, "include/lib/other.h")
        self.new["include/lib/other.h"] = Source({}, ["int other();"])

    def _change_remove_header(self, path):
        self._rename(path, None)

    def _change_leave_off_the_site(self, path):
        self._rename(path, None)
        self._chance.choice(list(self.new.values())).includes[spelling(path)] = None

    def _change_deprecate(self, path):
        self.new[path].warns = True
