"""A program's own names are never `breaks`, and its true uses stay so. g++ judges each program."""

import asyncio
import re
import subprocess
from collections import defaultdict
from pathlib import Path

import pytest

from crawler.upgrading.job import upgrade
from tests.support.doxygen import write_files
from tests.support.judge import document
from tests.support.needs import program

pytestmark = pytest.mark.slow

_NAMES = """#define LIB_LIMIT 5
#define LIB_DECLARE(name) int name
#define rewind_all lib_rewind_all
#ifdef __cplusplus
namespace lib {
struct Reader { int n; };
struct Shape { int n; };
extern int level;
enum Color { Red };
int scale(int);
namespace io { struct File {}; }
}
#endif
"""
_C_NAMES = "struct item { int n; };\nextern int depth;\nenum { Deep };\ntypedef int handle;\n"
_KEPT = (
    "struct item;\n#ifdef __cplusplus\nnamespace lib { struct Shape; void keep(int); }\n#endif\n"
)
_SAME = {"lib/names.h": _NAMES, "lib/c_names.h": _C_NAMES}
RELEASES = {
    "1": {
        **_SAME,
        "lib/all.h": f'#include "lib/names.h"\n{_KEPT}',
        "lib/c.h": '#include "lib/c_names.h"\n',
    },
    "2": {**_SAME, "lib/all.h": _KEPT, "lib/c.h": "struct item;\n"},
}

# A program is a line. `@` is a line feed, and what stands before ` <> ` is a header of its own.
SOUND = """
int f() { int a{1}, level{2}; return a + level; }
struct O {}; int f(int level, O o = {}) { return level; }
struct O { int a; }; int f(int level, O o = {1}) { return level; }
int g(); int f() { if (auto level = g()) return 1; else return level; }
int g(); int f() { if (int level = g(); level > 1) { return 1; } else { return level; } }
int g(); int f() { switch (int level = g()) { case 1: return 0; default: return level; } }
int f() { int a[] = {1}; for (int level : a) if (a[0]) return 1; else return level; return 0; }
int f() { for (int a = 0, level = 1; a < level; ++a) { a += level; } return 0; }
int f(int a) { switch (a) { case 1: int level; level = 2; case 2: return level; } return 0; }
int f() { again: int level = 1; if (!level) goto again; return level; }
int f() try { return 1; } catch (int level) { return level; }
struct A { int a; A(int level) try : a{level} { a = level; } catch (...) { throw level; } };
int g; int f(decltype(g) level) { return level; }
int f(int (&level)[3]) { return level[0]; }
int f(int (*scale)(int)) { return scale(1); }
struct A { int n; }; int f(A a, int A::*level) { return a.*level; }
struct A { int g(); }; int f(A a) { int (A::*level)() = &A::g; return (a.*level)(); }
int f() { return [level{3}] { return level; }(); }
int f() { return [level = 3](auto scale) mutable { return level + scale; }(1); }
int f() { return []<class Reader>(Reader r) { Reader s = r; return s; }(1); }
struct P { int a, b; }; int f(P p) { const auto& [a, level] = p; return a + level; }
int f() { int (level) = 1; return level; }
struct T { int n; }; int f() { T (level); return level.n; }
struct T { int n; }; int f() { T (a), level; return a.n + level.n; }
struct T { int n; }; int f(T (*p)[3]) { T (*level)[3] = p; return level[0][0].n; }
struct T { int n; }; int f() { T *(level); return level->n; }
template <class M> struct Lock { int n; }; int f() { Lock<int>(level); return level.n; }
template <bool B> struct T { int n; }; int f() { T<1 < 2> level; return level.n; }
int f() { struct { int n; } level; return level.n; }
int f() { struct __attribute__((packed)) { int n; } level = {1}; return level.n; }
int f() { union { int level; char c; }; level = 1; return level; }
int f() { enum { Red = 2 }; return Red; }
int f() { unsigned level __attribute__((unused)) = 1; return level; }
int f() { [[maybe_unused]] int level [[maybe_unused]] = 1; return level; }
int f() { return ({ int level = 1; level; }); }
int f() { using Reader = int; Reader r = 1; return r; }
int f() { typedef struct { int n; } Reader; Reader r; return r.n; }
int f() { int größe = 1, level = größe; return level; }
template <class T> concept C = requires(T level) { level + 1; };
template <template <class> class Reader, auto level> Reader<int> f() { return {level}; }
template <class T> struct Fn {}; Fn<void(int level)> on_change;
namespace app { struct [[nodiscard]] Reader {}; Reader f() { return Reader{}; } }
namespace app { struct Reader; Reader* f(); }
namespace app { namespace Reader { int n; } int f() { return Reader::n; } }
namespace app { namespace { int level; } int f() { return level; } }
namespace app { struct lib { static const int level = 1; }; int n = lib::level; }
namespace my { int level; } namespace app { namespace lib = my; int n = lib::level; }
template <class lib> int f() { return lib::level; }
namespace my { struct Reader {}; } int f() { using my::Reader; Reader r; return sizeof r; }
namespace my { struct T {}; int scale(T); } int f(my::T t) { return scale(t); }
struct T { friend int scale(T) { return 1; } }; int f(T t) { return scale(t); }
enum class Mine { Red }; Mine f() { using enum Mine; return Red; }
struct A { int f(int a = Red) { return a + level; } enum { Red }; int level; };
struct A { static int level, other; }; int A::other = level;
struct B { using Reader = int; }; struct A : B { Reader r; };
struct A { int level; int f(); operator int(); }; A::operator int() { return level; }
template <class T> struct A { int level; A& operator=(int); }; \
template <class T> A<T>& A<T>::operator=(int a) { level = a; return *this; }
int f() { return __builtin_offsetof(struct { int level; }, level); } //C
#define L(X) X(Red)@#define E(n) n,@namespace app { enum K { L(E) }; int x = Red; }
#define NAMES Blue, Red@namespace app { enum K { NAMES }; int x = Red; }
#define declare(name) int name = 0@int f() { declare(level); return level; }
#define EACH(a) for (int a = 0; a < 3; ++a)@int f() { EACH(level) { return level; } return 0; }
#define EACH(a, n) for (int a = 0; a < n; ++a)@int f() { EACH(level, 3) return level; return 0; }
#define LET(a, b) a = b@int f() { LET(auto level, 1); return level; }
#define BEGIN int level = 0;@int f() { BEGIN return level; }
#define NAME level@int f() { int NAME = 1; return level; }
#define SHOW() (level + 1)@int f(int level) { return SHOW(); }
#define FIELD(o, f) o.f@struct A { int level; }; int f(A a) { return FIELD(a, level); }
#define QUOTE(a) #a@const char* s = QUOTE(lib::level);
#define DROP(a) 0@#define WRAP(a) DROP(a)@int n = WRAP(lib::level + 1);
#define MAKE(a) int le##a = 1@int f() { MAKE(vel); return level; }
#define TYPE(a) a@int f() { TYPE(int) level = 1; return level; }
#define UNUSED __attribute__((unused))@int f(unsigned level UNUSED) { return level; }
#define HANDLE int@int f() { HANDLE@level, b; level = b = 1; return level; }
#define API@namespace app { enum API Mine { Red, Blue }; int x = Red; }
#define api@namespace app { struct api A { int level; int f() { return level; } }; }
#define EXTERN extern@EXTERN lib::Shape shape;
#if 1@int f(int level) {@#else@int f(long level) {@#endif@return level; }
int f(@#ifdef A@long level@#else@int level@#endif@) { return level; }
struct A { int level; int f(); }; <> int A::f() { return level; }
namespace app { int level; } <> namespace app { int f() { return level; } }
#define declare(name) int name = 0 <> int f() { declare(level); return level; }
#define VAR(n) int n;@namespace app { VAR(level) } <> namespace app { int f() { return level; } }
enum class Mine { Red }; namespace app { using enum Mine; } <> namespace app { Mine m = Red; }
struct T { int n; }; <> int f() { T (level); return level.n; }
Blue, Red <> namespace app { enum K {@#include "own.h"@}; int x = Red; }
int twice = level * 2; <> int f(int level) {@#include "own.h"@return twice; }
void f(lib::Shape); lib::Shape g(); extern lib::Shape s; lib::Shape* h(lib::Shape& a) { return &a; }
struct B { int n; }; int f(lib::Shape* s, B* b) { { B* s = b; return s->n; } }
int f(lib::Shape* s) {@#ifdef DEBUG@return s->n;@#endif@return 0; }
namespace my { int rewind_all(); } int n = my::rewind_all();
#define T(a) a@namespace my { T(int) rewind_all(); } int n = my::rewind_all();
int f(depth) int depth; { return depth; } //C
int f(depth) { return depth; } //C
int f(int new, int class) { int this = new, depth = class; return this + depth; } //C
int f(void) { struct a { enum { Deep } kind; }; return Deep; } //C
int f(int handle, int depth[handle]) { return depth[0]; } //C
struct a { int depth; } a = { .depth = 1 }, b = { depth: 2 }; //C
typedef struct item item; item* first(item* a) { return a; } //C
int f(void) { register depth = 1; return depth; } //C
int f(int a) { __asm__("" : [depth] "+r"(a)); return a; } //C
"""
BROKEN = """
auto f() -> Reader;
auto f() noexcept -> lib::Reader;
struct A { auto f() const& -> Reader*; };
int f() { { int level = 1; } return level; }
int f(int level); int g() { return level; }
int f() { for (int level = 0; level < 1; ++level) {} return level; }
int f(void (*g)(int level)) { return level; }
int f() { return [level = level] { return 1; }(); }
struct A { int level; }; int f(A a) { return a.level + level; }
enum class Mine { Red }; int n = Red;
int f(int level) { return level + lib::level; }
void use(int); void f() { use(level); }
void f() { keep(level); }
void f() { level = 1; }
void f() { scale(1); }
int f(int a) { switch (a) { case Red: return 1; } return 0; }
int f(int a) { if (a & level) return 1; return 0; }
struct O {}; int f(O o = {}) { return level; }
const char* s = R"(a)"; int n = sizeof(R"(b)") + lib::level;
namespace l = lib::io; l::File file;
using namespace io; File file;
struct A : Reader {};
template <class T> struct Box {}; Box<Reader> box;
#define API __attribute__((visibility("default")))@class API A { public: lib::Reader r; };
#define API@#define PURE noexcept@struct T {}; API T f() PURE { lib::Reader r; return {}; }
#define MAX(a, b) ((a) > (b) ? (a) : (b))@int n = MAX(level, 1);
#define NEXT (lib::level + 1)@int n = NEXT;
#if 1@int f(int) {@#else@int f(long) {@#endif@return 0; } int n = level;
int n = LIB_LIMIT;
#define OK(a) ((a) && (scale(a)))@int n = OK(1);
#define FIELDS int a;@struct A { FIELDS const Reader* r; }; Reader reader;
LIB_DECLARE(a);
lib::Shape shape;
int f(const lib::Shape& s) { return s.n; }
int f(void* p) { return static_cast<lib::Shape*>(p)->n; }
void f() { lib::Shape* s = 0; if (s) s->n = 1; }
int f(void* p) { return ((struct item*) p)->n; } //C
typedef struct item item; item x; //C
struct a { struct item item; }; //C
int f(struct item* item) { return item->n; } //C
int f(int class) { return class + depth; } //C
"""
BROKEN_BUT_UNSURE = """
int f() { return [n{level}] { return n; }(); }
#define each(a) for (int a = 0; a < 1; ++a)@int f() { each(i) return level; return 0; }
#define OPEN {@int f() OPEN return lib::level; }
#define T(a) a@T(int) f() { return lib::level; }
int f(lib::Shape* s) { return (s + 1) - s + (*s).n; }
using Alias = lib::Shape; Alias shape;
"""


def lines(programs):
    return programs.strip().split("\n")


def files_of(line):
    """Each program has the library's names in scope."""
    header, _, code = line.removesuffix("//C").replace("@", "\n").rpartition(" <> ")
    if line.endswith("//C"):
        return {"main.c": f"#include <lib/c.h>\n{code}\n"}
    start = "#include <lib/all.h>\nusing namespace lib;\n"
    start += '#include "own.h"\n' if header and "own.h" not in code else ""
    return {"main.cpp": f"{start}{code}\n", **({"own.h": f"{header}\n"} if header else {})}


@pytest.fixture(scope="module")
def judged(tmp_path_factory):
    """For each program: the verdicts, and whether it compiles with each version."""
    home = tmp_path_factory.mktemp("own")
    programs = lines(SOUND) + lines(BROKEN) + lines(BROKEN_BUT_UNSURE)
    verdicts, compiles = defaultdict(set), defaultdict(list)
    for version, files in RELEASES.items():
        document(write_files(home / version, files), home / "site" / version)
    apps = {write_files(home / f"p{n}", files_of(line)): line for n, line in enumerate(programs)}
    # The macros of all files are read together, so a program that has some is checked alone.
    alone = [[app] for app, line in apps.items() if "#define" in line]
    where = {"base_url": home / "site", "cache_dir": home / "cache"}
    for paths in ([app for app in apps if [app] not in alone], *alone):
        for finding in asyncio.run(upgrade("1", "2", paths, **where)).findings:
            verdicts[apps[home / Path(finding.file).parent.name]].add(finding.verdict)
    for version in RELEASES:
        sources = [str(path.relative_to(home)) for path in home.glob("p*/main.*")]
        flags = "-fsyntax-only", "-w", "-std=gnu++20", "-std=gnu99", f"-I{version}"
        ran = subprocess.run([program("gcc"), *flags, *sources], cwd=home, capture_output=True)
        refused = set(re.findall(rb"^p(\d+)/[^:]+:\d+:\d+: error", ran.stderr, re.MULTILINE))
        for number, line in enumerate(programs):
            compiles[line].append(b"%d" % number not in refused)
    return {line: (verdicts[line], compiles[line]) for line in programs}


@pytest.mark.parametrize("line", lines(SOUND))
def test_a_program_that_still_compiles_is_never_called_broken(line, judged):
    verdicts, compiles = judged[line]
    assert compiles == [True, True]
    assert verdicts <= {"at_risk"}


@pytest.mark.parametrize("line", lines(BROKEN))
def test_a_parsed_use_is_a_break(line, judged):
    verdicts, compiles = judged[line]
    assert compiles == [True, False]
    assert "breaks" in verdicts


@pytest.mark.parametrize("line", lines(BROKEN_BUT_UNSURE))
def test_a_use_that_cannot_be_parsed_is_still_told(line, judged):
    verdicts, compiles = judged[line]
    assert compiles == [True, False]
    assert verdicts
