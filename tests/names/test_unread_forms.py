"""However a header declares a name, the reader finds it or doubts it. g++ says that it is there."""

import subprocess

import pytest

from crawler.cpp.library import read_declarations
from crawler.cpp.uses import Lookup
from tests.support.needs import program

OUTSIDE = """#pragma once
namespace other { struct Thing {}; namespace io { struct File {}; } }
#define declare_handle(n) typedef int n##_handle
#define OTHER_ENUM(n) enum n
#define OTHER_GLOBAL(n) other_##n
#define OTHER_OPEN namespace lib {
#define OTHER_SHUT }
#define OTHER_SPACE(n) namespace n
#define OTHER_NAME lib
#define OTHER_TYPES typedef int size;
#define OTHER_C extern "C"
#define OTHER_UNUSED __attribute__((unused))
#define OTHER_BODY {}
#define other_codes Ok,
#define other_code(n) Code##n
"""
"""A header that the compiler has and the site does not."""

# The name that lib.h provides, the text of lib.h, and any other headers of the library.
CPP = {
    "alias to the standard": ("fs::size_t", "#include <cstddef>\nnamespace fs = std;"),
    "alias to outside": ("lib::io::File", "namespace lib { namespace io = other::io; }"),
    "alias to an alias": ("b::File", "namespace a = other::io; namespace b = a;"),
    "using outside": ("lib::Thing", "namespace lib { using namespace other; }"),
    "using outside globally": ("Thing", "using namespace other;"),
    "using in two steps": (
        "lib::Thing",
        "namespace a { using namespace other; } namespace lib { using namespace a; }",
    ),
    "using a borrowed namespace": (
        "lib::Thing",
        "namespace other { struct Ahead; } namespace lib { using namespace other; }",
    ),
    "using our own in two steps": (
        "X",
        "namespace b { struct X; } namespace a { using namespace b; } using namespace a;",
    ),
    "using a namespace with a namesake": (
        "lib::X",
        "namespace v2 { struct X {}; } namespace lib { using namespace v2; }",
        "namespace lib::v2 { int unreached; }",
    ),
    "doubt behind a using": (
        "lib::file_handle",
        "namespace v2 { declare_handle(file); } namespace lib { using namespace v2; }",
    ),
    "using enum": ("lib::Red", "namespace lib { enum class K { Red }; using enum K; }"),
    "using a list": ("lib::b", "int a, b; namespace lib { using ::a, ::b; }"),
    "reopened inline": (
        "lib::X",
        '#include "b.h"\nnamespace lib { namespace v2 { struct X {}; } }',
        "namespace lib { inline namespace v2 {} }",
    ),
    "inline on some platforms": (
        "lib::X",
        "namespace lib {\n#ifdef _WIN32\n#else\ninline\n#endif\nnamespace v2 { struct X; } }",
    ),
    "qualified enum": ("lib::On", "namespace lib { enum E : int; } enum lib::E : int { On };"),
    "anonymous union": ("lib::bits", "namespace lib { static union { int bits; float f; }; }"),
    "structured binding": ("second", "int pair[2];\nauto [first, second] = pair;"),
    "after a comparison": ("b", "const int n = 1; int a = n < 2, b = 3;"),
    "after an attribute": ("g", "int f() OTHER_UNUSED, g();"),
    "before an attribute": ("count", "unsigned count OTHER_UNUSED;"),
    "in parentheses": ("item", "struct T {}; T (item);"),
    "a type called module": ("current", "struct module {}; extern module current;"),
    "pasted in lower case": ("p_get", "#define api(n) p_##n\nint api(get)(int);"),
    "listed in mixed case": (
        "Add",
        "#define ForEachOp(X) X(Add)\n#define Entry(n) n,\nenum { ForEachOp(Entry) };",
    ),
    "listed by a lower-case value": ("Sub", "#define ops Add, Sub\nenum { ops };"),
    "renamed": ("z_open", "#define open z_open\nint open();\n#undef open"),
    "renamed, then called": (
        "X",
        "#define MAKE(n) struct n;\n#define make MAKE\nmake(X)",
    ),
    "by a rival macro": (
        "X",
        "#ifdef __GNUC__\n#define D(n) struct n {};\n#else\n#define D(n) int one;\n#endif\nD(X)",
    ),
    "by a rival of a rival": (
        "a_x",
        "#define A(n) int a_##n;\n#define B(n) int b_##n;\n"
        "#ifdef __GNUC__\n#define D A\n#else\n#define D B\n#endif\nD(x)",
    ),
    "in a rival namespace": (
        "a::X",
        "#ifdef __GNUC__\n#define NS a\n#else\n#define NS b\n#endif\nnamespace NS { struct X; }",
    ),
    "in a renamed namespace": ("lib2::X", "#define lib lib2\nnamespace lib { struct X; }"),
    "in another arm's namespace": (
        "b::X",
        "#ifdef _WIN32\nnamespace a {\n#else\nnamespace b {\n#endif\nstruct X; }",
    ),
    "in another arm's head": (
        "Y",
        "#ifdef _WIN32\nstruct X {\n#else\nstruct Y {\n#endif\n};",
    ),
    "in another arm's using": (
        "lib::Thing",
        "namespace a {}\nnamespace lib { using namespace\n"
        "#ifdef _WIN32\na\n#else\nother\n#endif\n; }",
    ),
    "in another arm's declarator": ("b", "int\n#ifdef _WIN32\na\n#else\nb\n#endif\n;"),
    "outside another arm's class": (
        "On",
        "#ifdef _WIN32\nstruct S {\n#endif\nenum { On };\n#ifdef _WIN32\n};\n#endif",
    ),
    "in an enum that may be scoped": (
        "On",
        "#ifdef __GNUC__\n#define SCOPED\n#else\n#define SCOPED class\n#endif\n"
        "enum SCOPED E { On };",
    ),
    "by an outside call": ("file_handle", "declare_handle(file);"),
    "by an outside declarator": ("other_count", "extern int OTHER_GLOBAL(count);"),
    "in an outside enum": ("On", "OTHER_ENUM(State) { On };"),
    "in an outside linkage": ("f", "OTHER_C { int f(); }"),
    "in an outside namespace": ("lib::X", "OTHER_SPACE(lib) { struct X; }"),
    "after an outside opener": ("lib::Y", "OTHER_OPEN\nstruct X {};\nstruct Y {};\nOTHER_SHUT"),
    "under an outside name": ("lib::X", "namespace OTHER_NAME { struct X; }"),
    "by an outside word": ("lib::size", "namespace lib {\nOTHER_TYPES\nstruct X;\n}"),
    "after an outside body": ("On", "void f() OTHER_BODY enum { On };"),
    "after outside items": ("Last", "enum { other_codes Last };"),
    "as an outside item": ("CodeBusy", "enum { A = 1, other_code(Busy) };"),
    "by an outside include": ("lib::size", "namespace lib {\n#include <types.h>\n}"),
    "by a table": (
        "op_add",
        '#define OP(n) int op_##n;\n#include "b.h"\n#undef OP',
        "OP(add)",
    ),
    "by a table with a default": (
        "op_add",
        '#define OP(n) int op_##n;\n#include "b.h"',
        "#ifndef OP\n#define OP(n)\n#endif\nOP(add)\n#undef OP",
    ),
    "by a template header": (
        "list_push",
        '#define NAME list\n#include "b.h"',
        "#define CAT2(a, b) a##b\n#define CAT(a, b) CAT2(a, b)\nvoid CAT(NAME, _push)();",
    ),
    "between opening and closing headers": (
        "lib::X",
        '#include "b.h"\nstruct X;\n#include "c.h"',
        "namespace lib {",
        "}",
    ),
    "under the includer's namespace name": (
        "lib::X",
        '#define NS lib\n#include "b.h"',
        "#pragma once\n#ifndef NS\n#define NS fallback\n#endif\nnamespace NS { struct X; }",
    ),
    "past the limit of expansion": (
        "deep",
        "#define M0 int deep;\n" + "".join(f"#define M{n + 1} M{n}\n" for n in range(99)) + "M99",
    ),
    "in a very long statement": ("v1200", "int " + ", ".join(f"v{n}" for n in range(1500)) + ";"),
    "a macro that is put back": (
        "LIB_N",
        '#define LIB_N 1\n#pragma push_macro("LIB_N")\n#undef LIB_N\n#pragma pop_macro("LIB_N")',
    ),
    "a macro that _Pragma puts back": (
        "LIB_N",
        '#define LIB_N 1\n_Pragma("push_macro(\\"LIB_N\\")")\n#undef LIB_N\n'
        '_Pragma("pop_macro(\\"LIB_N\\")")',
    ),
    "a macro that an option keeps": (
        "LIB_N",
        "#define LIB_N 1\n#ifndef LIB_KEEP\n#undef LIB_N\n#endif",
    ),
    "a macro that is also the guard": ("LIB_HAS_X", "#ifndef LIB_HAS_X\n#define LIB_HAS_X\n#endif"),
    "a tag in a template's argument": ("Tag", "template <class> struct B {}; B<struct Tag> b;"),
    "a tag in an alias": ("Tag", "using P = struct Tag;"),
    "a tag from a macro": ("file_s", "#define PTR(n) struct n##_s *\nPTR(file) open_it();"),
}
FRIENDS = {
    "after a call in its type": "struct A { friend decltype(1) size(A) { return 1; } };",
    "in parentheses": "struct A { friend int (size)(A) { return 1; } };",
    "from a macro": "#define F(T) friend int size(T) { return 1; }\n"
    "#define G F\nstruct A { G(A) };",
    "in a nested class": "struct B { struct A { friend int size(A); }; }; using A = B::A;",
}
C = {
    "nested enumerator": ("On", "typedef struct { enum { Off, On } state; } value;"),
    "nested tag": ("struct inner", "struct outer { union { struct inner { int a; } in; } u; };"),
    "nested by a macro": (
        "file_on",
        "#define STATE(n) enum { n##_on } state;\nstruct s { STATE(file) };",
    ),
    "nested list": ("On", "#define ALL Off, On\nstruct s { enum { ALL } state; };"),
    "only C++ has the namespace": (
        "count",
        "#ifdef __cplusplus\nnamespace lib {\n#endif\nint count;\n#ifdef __cplusplus\n}\n#endif",
    ),
    "old-style definition": ("twice", "int twice(n) int n; { return 2 * n; }"),
    "named like a C++ keyword": ("after", "int class, after;"),
}


def texts_of(first, *others):
    return {"lib.h": first, **dict(zip(("b.h", "c.h"), others, strict=False))}


def may_provide(texts, name, *, in_c=False):
    names = read_declarations(texts)
    spellings = Lookup(names).spellings(name, set(texts))
    parts = (part for file in names.files.values() for part in file.unparsed)
    declared = {found.name for file in names.files.values() for found in file.declarations}
    return not declared.isdisjoint(spellings) or any(
        any(map(part.may_declare, spellings)) for part in parts if in_c or not part.only_in_c
    )


@pytest.mark.parametrize("form", CPP)
def test_a_name_is_found_or_doubted(form):
    name, *texts = CPP[form]
    assert may_provide(texts_of(*texts), name)


@pytest.mark.parametrize("form", FRIENDS)
def test_a_friend_function_is_doubted(form):
    assert may_provide(texts_of(FRIENDS[form]), "size")


@pytest.mark.parametrize("form", C)
def test_a_name_is_found_or_doubted_in_c(form):
    name, text = C[form]
    assert may_provide(texts_of(text), name.removeprefix("struct "), in_c=True)


def test_the_compiler_has_each_of_those_names(tmp_path):
    (tmp_path / "outside.h").write_text(OUTSIDE)
    (tmp_path / "types.h").write_text("typedef int size;")
    programs = [
        *(
            (
                "cpp",
                texts,
                f"#ifndef {name.split('::')[-1]}\nnamespace u {{ using ::{name}; }}\n#endif",
            )
            for name, *texts in CPP.values()
        ),
        *(("cpp", [text], "int n = size(A());") for text in FRIENDS.values()),
        *(("c", [text], f"int n = sizeof(__typeof__({name}));") for name, text in C.values()),
    ]
    for number, (suffix, texts, use) in enumerate(programs):
        (tmp_path / str(number)).mkdir()
        for path, text in texts_of(*texts).items():
            (tmp_path / str(number) / path).write_text(f"{text}\n")
        outside = "#include <outside.h>\n" if suffix == "cpp" else ""
        (tmp_path / f"{number}.{suffix}").write_text(f'{outside}#include "{number}/lib.h"\n{use}\n')
    for compiler, standard, pattern in (("g++", "c++20", "*.cpp"), ("gcc", "c17", "*.c")):
        command = [program(compiler), f"-std={standard}", "-fsyntax-only", "-DLIB_KEEP", "-w"]
        ran = subprocess.run(
            [*command, f"-I{tmp_path}", *tmp_path.glob(pattern)], capture_output=True, text=True
        )
        assert ran.returncode == 0, ran.stderr


def test_a_class_that_is_defined_outside_its_namespace_is_in_doubt_as_a_definition():
    file = read_declarations(texts_of("namespace c { struct Y; } struct c::Y {};")).files["lib.h"]
    assert any(part.may_declare("c::Y") and not part.elaborated for part in file.unparsed)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("word", "inline int f() { int word = 1; return word; }"),
        ("word", "struct S { int word; enum { other }; };"),
        ("word", "struct S { enum { word }; };"),
        ("word", "enum class E { word };"),
        ("word", "int f(int word); template <class word> auto g() -> word; int a[word] = word;"),
        ("word", '// word\nconst char* s = "word";\n#if 0\nint word;\n#endif'),
        ("word", "#define word 1\n#undef word\n#define M(x) word"),
        ("word", "S::S() : word(1), other(2) {}"),
        ("lib::word", "namespace lib { namespace detail { LIB_API int word(); } }"),
        ("lib::Word", "namespace lib { using namespace std; }"),
        ("lib::word", "using namespace other; namespace lib { namespace fs = other; }"),
        ("lib::word", "namespace v2 { int x; } namespace lib { using namespace v2; }"),
    ],
)
def test_harmless_places_leave_no_doubt(name, text):
    assert not may_provide(texts_of(text), name)


def test_a_doubt_behind_a_using_directive_adds_one_spelling():
    texts = texts_of("namespace lib { declare_handle(file); } using namespace lib;")
    lookup = Lookup(read_declarations(texts))
    assert lookup.spellings("lib::Box", set(texts)) == ["lib::Box"]
    assert lookup.spellings("Box", set(texts)) == ["Box", "lib::Box"]
