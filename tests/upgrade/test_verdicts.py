"""What real code does, and the verdict that each form gets. g++ confirms every one."""

import json
from pathlib import Path

import pytest

from tests.support.doxygen import write_files

CORE = "#include <reef/core.h>\n"
JOIN = "int x = reef::join(1);\n"
LOST = "breaks name_not_included reef::join"
RISK = "at_risk name_not_included reef::join"

# Each line that must have a finding ends in `//! verdict kind name`.
CASES = {
    "a name that is no longer included": f"{CORE}int x = reef::join(1); //! {LOST}",
    "a name that is gone": f"{CORE}int x = reef::legacy(); //! breaks name_removed reef::legacy",
    "a name that is still there": f"{CORE}int x = reef::open();",
    "its header is included too": f"{CORE}#include <reef/text.h>\n{JOIN}",
    "its header comes too late": f"{CORE}int x = reef::join(1); //! {LOST}\n#include <reef/text.h>",
    "a name that moved": f"{CORE}int x = reef::pad(1); //! breaks name_not_included reef::pad",
    "a moved header": "#include <reef/csv.h> //! breaks header_moved reef/csv.h\n"
    "int x = reef::to_csv(1);",
    "a removed header": "#include <reef/log.h> //! breaks header_removed reef/log.h\n"
    "reef::Record r; //! breaks name_removed reef::Record",
    "a removed header that only passed a name on": "#include <reef/log.h> "
    f"//! breaks header_removed reef/log.h\n{JOIN}",
    "a deprecated header": "#include <reef/old.h> //! at_risk header_deprecated reef/old.h\n"
    "reef::Shape s;",
    "an object of a forward-declared class": f"{CORE}reef::Shape s; "
    "//! breaks name_not_included reef::Shape",
    "a member of it": f"{CORE}int f(reef::Shape& s) {{ //! breaks name_not_included reef::Shape\n"
    "return s.area(); }",
    "a pointer to it": f"{CORE}reef::Shape* f(reef::Shape& s) {{ return &s; }}",
    "a pointer to a class that only a member names": "#include <reef/link.h>\n"
    "reef_node* p; //! cannot_tell name_removed reef_node",
    "an object of that class": "#include <reef/link.h>\n"
    "reef_node n; //! breaks name_removed reef_node",
    "a template argument": f"{CORE}template <class T> struct Box {{ T* p; }};\n"
    "Box<reef::Shape> b; //! at_risk name_not_included reef::Shape",
    "the user's forward declaration": f"{CORE}namespace app {{ struct Text; }}\n"
    "using namespace app; Text* p;",
    "using namespace": f"{CORE}using namespace reef;\nint x = join(1); //! {LOST}",
    "using namespace in another function": f"{CORE}namespace app {{ int join(int); }}\n"
    "void f() { using namespace reef; }\nint g() { using namespace app; return join(1); }",
    "a namespace alias": f"{CORE}namespace out = reef::io; //! breaks name_not_included reef::io\n"
    "int x = out::print(1); //! breaks name_not_included reef::io::print",
    "the library's namespace": f"{CORE}namespace reef {{ int x = join(1); }} //! {LOST}",
    "the library's namespace macro": f"{CORE}REEF_BEGIN\nint x = join(1); //! {LOST}\nREEF_END",
    "the user's namespace macro": f"{CORE}#define OPEN namespace reef {{\n#define CLOSE }}\n"
    f"OPEN\nint x = join(1); //! {LOST}\nCLOSE",
    "an inline namespace": f"{CORE}int x = reef::v1::open(); "
    "//! breaks name_removed reef::v1::open",
    "comments and strings": f'{CORE}/* reef::join */ auto s = "reef::join"; // reef::legacy',
    "members": f"{CORE}using namespace reef;\nint f(Widget w) {{ return w.join(); }}\n"
    "struct Mine { int join(int); int g() { return join(1); } };",
    "an inherited member": f"{CORE}using namespace reef;\n"
    f"struct Mine : Widget {{ int g() {{ return join(); }} }}; //! {RISK}",
    "locals and parameters": f"{CORE}using namespace reef;\n"
    "int f(int legacy) { int join = legacy; return join; }",
    "the user's own function": f"{CORE}using namespace reef;\nint join(char*);\n"
    "int x = join(nullptr);",
    "a template that is never instantiated": f"{CORE}using namespace reef;\n"
    f"template <class T> int f(T t) {{ return join(t); }} //! {RISK}",
    "a qualified name in such a template": f"{CORE}template <class T> int f(T t) {{\n"
    f"return reef::join(t); }} //! {LOST}",
    "a macro that is expanded": f"{CORE}#define A(n) reef::join(n) //! {LOST}\n"
    "#define B A(1)\nint x = B;",
    "a macro that is not": f"{CORE}#define A(n) reef::join(n) //! {RISK}",
    "a macro expanded after the include": f"{CORE}#define A(n) reef::join(n)\n"
    "#include <reef/text.h>\nint x = A(1);",
    "an argument that a macro drops": f"{CORE}#define LOG(n)\n"
    f"void f() {{ LOG(reef::join(1)); }} //! {RISK}",
    "one that the library's macro drops": f"{CORE}void f() {{ REEF_TRACE(reef::join(1)); }} "
    f"//! {RISK}",
    "a lost macro": f"{CORE}char c = REEF_SEPARATOR; //! breaks name_not_included REEF_SEPARATOR",
    "a lost macro in an #if": f"{CORE}#ifdef REEF_SEPARATOR "
    "//! at_risk name_not_included REEF_SEPARATOR\nchar c = REEF_SEPARATOR;\n#endif",
    "one that is demanded": f"{CORE}#ifndef REEF_SEPARATOR "
    "//! breaks name_not_included REEF_SEPARATOR\n#error\n#endif",
    "one with the user's fallback": f"{CORE}#ifndef REEF_SEPARATOR\n#define REEF_SEPARATOR 0\n"
    "#endif\nchar c = REEF_SEPARATOR;",
    "#if 0": f"{CORE}#if 0\n#include <reef/log.h>\n{JOIN}#endif",
    "an unknown #if": f"{CORE}#ifdef _WIN32\nint x = reef::join(1); //! {RISK}\n#endif",
    "the user's own switch": f"#define ON 1\n{CORE}#if ON\nint x = reef::join(1); //! {LOST}\n"
    "#endif",
    "a version test": f"{CORE}#if REEF_VERSION < 200\nint y = reef::legacy();\n#else\n"
    f"#include <reef/text.h>\n#endif\n{JOIN}",
    "__has_include": "#if __has_include(<reef/csv.h>)\n#include <reef/csv.h>\n#else\n"
    "#include <reef/io/csv.h>\n#endif\nint x = reef::to_csv(1);",
    "an include under the same #if": f"{CORE}#ifdef A\n#include <reef/text.h>\n#endif\n"
    f"#ifdef A\n{JOIN}#endif",
    "a conditional header of the library": "#include <reef/os.h>\n"
    f"int x = reef::join(1); //! {RISK}",
    "a conditional name whose header is now conditional": "#include <reef/wide.h>\n"
    "int x = reef::wide(); //! at_risk name_not_included reef::wide",
    "a class that is now a namespace": "#include <reef/tasks.h>\n"
    "reef::task t; //! breaks name_not_included reef::task",
    "a new include on another platform": "#include <reef/port.h>\n"
    "int x = port_open(); //! at_risk name_removed port_open",
    "a new dependency, which may have any name": "#include <reef/shim.h>\n"
    "int x = port_close(); //! at_risk name_removed port_close\n"
    "int y = REEF_SHIM; //! at_risk name_removed REEF_SHIM",
    "an unlisted header": "#include <reef/generated.h>\n"
    "int x = reef::join(1); //! cannot_tell name_not_included reef::join",
    "a standard header": f"{CORE}uint8_t b; //! at_risk external_lost uint8_t\nuint8_t c;",
    "one that the user includes": f"#include <cstdint>\n{CORE}uint8_t b;",
    "a system header": f"{CORE}int p = getpid(); //! at_risk external_lost getpid",
    "another library": f"{CORE}kelp::Leaf leaf; //! at_risk external_lost kelp::Leaf",
    "C": {
        "main.c": "#include <reef/c_api.h>\nstruct reef_point* nowhere;\n"
        "struct reef_point origin; //! breaks name_not_included reef_point\n"
        "reef_id id; //! breaks name_not_included reef_id\n"
        "struct own { int reef_count; };\nint f(struct own* o) { return o->reef_count; }"
    },
    "the include is in the user's header": {
        "app.h": f"#pragma once\n{CORE}using namespace reef;",
        "main.cpp": f'#include "app.h"\nint x = join(1); //! {LOST}',
    },
    "a header with two includers": {
        "app.h": f"{CORE}inline int f() {{ return reef::join(1); }} //! {LOST}",
        "main.cpp": '#include "app.h"',
        "other.cpp": '#include "app.h"',
    },
    "a header that leans on its source": {
        "part.inl": f"int x = join(1); //! {LOST}",
        "main.cpp": f'{CORE}using namespace reef;\n#include "part.inl"',
    },
    "a header whose source supplies the name": {
        "app.h": f"{CORE}{JOIN}",
        "main.cpp": '#include <reef/text.h>\n#include "app.h"',
    },
    "a header for another platform": {
        "win.h": f"{CORE}int x = reef::join(1); //! {RISK}",
        "main.cpp": '#ifdef _WIN32\n#include "win.h"\n#endif',
    },
    "headers that include each other": {
        "a.h": f'#pragma once\n{CORE}#include "b.h"',
        "b.h": f'#pragma once\n#include "a.h"\nint x = reef::join(1); //! {LOST}',
        "main.cpp": '#include "a.h"',
    },
    "the user's header of the same name": {
        "log.h": "struct Record {};",
        "util/csv.h": "namespace app { int to_csv(int row); }",
        "main.cpp": '#include "log.h"\n#include "util/csv.h"\nRecord r;',
    },
    "a name that the user's header declares": {
        "app.h": "namespace reef { inline int legacy(int) { return 0; } }",
        "main.cpp": f'{CORE}#include "app.h"\nint x = reef::legacy(1);',
    },
}


def expected(files):
    return {
        (f"app/{path}", number, *line.partition("//! ")[2].split())
        for path, text in files.items()
        for number, line in enumerate(text.split("\n"), 1)
        if "//! " in line
    }


def found(ran):
    keys = ("file", "line", "verdict", "kind", "name")
    findings = [tuple(finding[key] for key in keys) for finding in ran.json["findings"]]
    assert len(findings) == len(set(findings))
    return set(findings)


@pytest.mark.parametrize("case", CASES)
def test_a_verdict_and_its_fix(case, reef, upgrade):
    files = CASES[case] if isinstance(CASES[case], dict) else {"main.cpp": CASES[case]}
    write_files(Path("app"), {path: f"{text}\n" for path, text in files.items()})
    (main,) = Path("app").glob("main.*")
    ran = upgrade("app", "--json")
    assert found(ran) == expected(files)

    verdicts = {finding["verdict"] for finding in ran.json["findings"]}
    assert ran.code == (4 if "breaks" in verdicts else 3 if "cannot_tell" in verdicts else 0)
    assert reef.compiles("1.0", main)
    if "breaks" in verdicts or not verdicts:
        assert reef.compiles("2.0", main) == (not verdicts)
    fixes = [finding["fix"] for finding in ran.json["findings"]]
    if fixes and all(fixes):
        assert upgrade("app", "--fix", "--json").json["findings"] == []
        assert reef.compiles("2.0", main)
        assert reef.compiles("1.0", main) == all(fix["works_with_old"] for fix in fixes)


def test_a_header_that_is_not_found_may_bring_the_name_in(upgrade):
    write_files(Path(), {"main.cpp": f"#include <wrap/wrap.h>\n{CORE}{JOIN}"})
    (doubtful,) = upgrade("main.cpp", "--json").json["findings"]
    assert doubtful["verdict"] == "at_risk"
    assert "wrap/wrap.h was not found" in doubtful["message"]


def test_a_test_framework_neither_supplies_nor_uses_a_name(upgrade):
    text = f"#include <gtest/gtest.h>\n{CORE}using namespace reef;\nTEST(Text, legacy) {{\n"
    write_files(Path(), {"main.cpp": text + "  EXPECT_EQ(join(1), 1);\n}\n"})
    assert found(upgrade("main.cpp", "--json")) == {("main.cpp", 5, *LOST.split())}


@pytest.mark.parametrize(
    ("flags", "verdicts"),
    [
        ("-I../inc -DON", ["breaks"]),
        ("-I ../inc -UON", []),
        ("-I../inc", ["at_risk"]),
        ("-I../inc -DON -include reef/text.h", []),
        ("@flags.rsp", ["breaks"]),
        ("-isystem ../wrapper -I../inc -DON", []),
        ("-I../inc -DON -include reef/log.h", ["breaks", "breaks"]),
    ],
)
def test_the_flags_of_a_compilation_database(flags, verdicts, upgrade):
    source = f"#include <app.h>\n#ifdef ON\n{JOIN}#endif\n"
    if "wrapper" in flags:
        source = f"#include <wrap.h>\n{source}"
    entry = {"directory": str(Path("build").absolute()), "file": "../src/main.cpp"}
    files = {
        "inc/app.h": CORE,
        "wrapper/wrap.h": "#include <reef/text.h>\n#include <reef/csv.h>\n",
        "src/main.cpp": source,
        "src/not_built.cpp": CORE + JOIN,
        "build/flags.rsp": "-I../inc\n-DON",
        "build/compile_commands.json": json.dumps([{**entry, "command": f"g++ {flags} -c x"}]),
    }
    write_files(Path(), files)
    result = upgrade("build/compile_commands.json", "--json").json
    assert [finding["verdict"] for finding in result["findings"]] == verdicts
    assert {finding["file"] for finding in result["findings"]} <= {"src/main.cpp"}
    assert result["files_checked"] == 2
