"""What a header declares, form by form."""

import random

import pytest

from crawler.cpp.lexer import tokens_of
from crawler.cpp.library import read_declarations, read_names


def read(text, **others):
    texts = {"a.h": text, **{f"{name}.h": other for name, other in others.items()}}
    return read_declarations(texts).files["a.h"]


def summary(file):
    """`name:kind` for all but namespaces and macros; `?` if unsure, `;` if only forward."""
    return " ".join(
        f"{d.name}:{d.kind}{';' * d.forward}{'?' * (not d.taken)}"
        for d in file.declarations
        if d.kind not in ("namespace", "macro")
    )


CPP = [
    ("namespace a::b { class C { int m; struct Inner {}; }; }", "a::b::C:class"),
    ("namespace a { inline namespace v1 { namespace { int x; } } }", "a::x:variable"),
    ("namespace a::inline v1 { int x; }", "a::x:variable"),
    ("class A; struct B; struct B {};", "A:class; B:class"),
    (
        "enum E { x = f(1, y), z }; enum class F : int { w };",
        "x:enumerator z:enumerator E:enum F:enum",
    ),
    ("using A = int; template <class T = int> using B = C<T>;", "A:alias B:alias"),
    ("namespace n { using m::f; namespace k = m; }", "n::f:using n::k:namespace_alias"),
    ("template <class T> concept C = requires(T t) { t.f(); };", "C:concept"),
    ("template <class T> requires A<T> && (B<T>) void f(T) {} int g();", "f:function g:function"),
    ("template <class T> requires requires(T t) { t.f(); } void f(T) {}", "f:function"),
    ("template <typename> struct A {}; template <> struct A<int> {};", "A:class A:specialisation"),
    ("template <int N, enable_if_t<N < 3, int> = 0> void f();", "f:function"),
    ("template <class T> ::std::string f(T);", "f:function"),
    ("template <class T> constexpr bool v = A<T, int>::value;", "v:variable"),
    ("auto f() noexcept(true) -> A<B>; void f(int) = delete;", "f:function"),
    (
        "inline auto f = [](int x) { return x; }; int a{1}, b = 2, c(3);",
        "f:variable a:variable b:variable c:variable",
    ),
    ('bool operator<(A a, B b); A operator""_a(long);', 'operator<:operator operator""_a:operator'),
    (
        "inline A::A() : x{1}, y(2) {} A::~A() {} A::operator int() {} int z;",
        "A:members z:variable",
    ),
    ("template <class T> void A<T>::f() {} struct B::C {};", "A:members B:members"),
    ("template <class T> A(T) -> A<T>; extern template class A<int>; static_assert(true);", ""),
    (
        '[[deprecated("}")]] __attribute__((cold)) void f(); class alignas(8) A final : B {};',
        "f:function A:class",
    ),
    (
        'const char* s = R"x(}"\n#define no\n)x"; /* int a; */ char c = \'}\'; // \\\nint b;',
        "s:variable c:variable",
    ),
    ("typedef int (A::*Method)(); typedef int A::*Field;", "Method:alias Field:alias"),
    ("template <class T> struct A : B<bool, C<T>{}> {}; if_t<C<int>{}> f();", "A:class f:function"),
    ("void f() try {} catch (...) {} int x;", "f:function x:variable"),
]
C = [
    ("typedef struct tag { int m; } name, *pointer;", "tag:class name:alias pointer:alias"),
    (
        "typedef struct tag name; typedef enum { on } state;",
        "tag:class; name:alias on:enumerator state:alias",
    ),
    ("typedef void (*cb)(int); Result (*hook)(void);", "cb:alias hook:variable"),
    (
        "void (*signal(int, void (*)(int)))(int); int (max)(int, int);",
        "signal:function max:function",
    ),
    (
        "struct s *make(void); static inline struct s *get(void) { return 0; }",
        "make:function get:function",
    ),
    (
        "extern const char *const names[], *other; int f(void), g(void);",
        "names:variable other:variable f:function g:function",
    ),
    (
        '#ifdef __cplusplus\nextern "C" {\n#endif\nint f();\n#ifdef __cplusplus\n}\n#endif',
        "f:function",
    ),
    ("void *new(int class);", "new:function"),
    ("struct s { enum { inner } kind; };", "s:class"),
]
OWN_MACROS = [
    ("#define sized(n) __attribute__((alloc_size(n)))\nsized(1) void *f(int n);", "f:function"),
    (
        "#define OPEN namespace n { inline namespace v {\n#define SHUT }}\nOPEN int x; SHUT int y;",
        "n::x:variable y:variable",
    ),
    ("#define NS lib\nnamespace NS { int x; }", "lib::x:variable"),
    ("#define API(type) extern type\n#define OF(args) args\nAPI(int) f OF((void));", "f:function"),
    ("#define HANDLE(n) typedef struct n##_s *n##_t;\nHANDLE(file)", "file_s:class; file_t:alias"),
    (
        "#define ALL(X) X(A) X(B)\nenum {\n#define X(n) E_##n,\nALL(X)\n#undef X\n};",
        "E_A:enumerator E_B:enumerator",
    ),
    (
        "#define V 2\n#define CAT(a, b) a##b\n#define NS(v) CAT(v, v)\n"
        "#define N(v) CAT(lib, v)\nnamespace N(V) { int x; }",
        "lib2::x:variable",
    ),
    (
        "#define BEGIN(n) struct n {\n#define END };\nBEGIN(A) int m; END int x;",
        "A:class x:variable",
    ),
    ("#define deflate z_deflate\nint deflate(void);", "deflate:function"),
    ("#ifdef OPTION\n#define TYPE OTHER\n#endif\ntypedef int TYPE;", "TYPE:alias"),
    ("#define LOOP LOOP\nLOOP int x;", "x:variable"),
]
UNKNOWN_MACROS = [
    ("class LIB_EXPORT A : public B {}; class LIB_API C;", "A:class C:class;"),
    (
        "LIB_API Type LIB_CALL f(int) LIB_NOEXCEPT; LIB_API extern const T VALUE;",
        "f:function VALUE:variable",
    ),
    (
        'LIB_DEPRECATED("x") void f(); LIB_EXTERN(int) g(void); int UPPER(int);',
        "f:function g:function UPPER:function",
    ),
    ("LIB_PUSH namespace n LIB_VISIBLE { LIB_DECLARE(A) class B {}; }", "n::B:class"),
    ("typedef void (LIB_CALL *cb)(int); extern int x LIB_UNUSED;", "cb:alias x:variable"),
]
BRANCHES = [
    ("#if 0\nint a; it's {\n#else\nint b;\n#endif", "b:variable"),
    ("#ifdef _WIN32\nint a, b;\n#else\nlong a;\n#endif", "a:variable b:variable?"),
    ("#ifdef _WIN32\nint a;\n#elif __linux__\nlong a;\n#else\n#error no\n#endif", "a:variable"),
    (
        "#ifdef LIB_OPTION\nint a;\n#endif\n#ifndef LIB_NO_B\nint b;\n#endif",
        "a:variable? b:variable",
    ),
    ("#define V 3\n#if V * 2 > 5\nint a;\n#else\nint b;\n#endif", "a:variable b:variable?"),
    (
        "#if __cplusplus >= 201103L\nint a;\n#endif\n#if __cplusplus >= 202002L\nint b;\n#endif",
        "a:variable b:variable?",
    ),
    ("#if __GNUC__\nvoid f(int) {\n#else\nvoid f() {\n#endif\n}\nint x;", "f:function x:variable"),
    ("enum { a,\n#ifdef _WIN32\nb,\n#endif\nc };", "a:enumerator b:enumerator? c:enumerator"),
    ("#ifndef _SIZE_DEFINED\n#define _SIZE_DEFINED\ntypedef int size;\n#endif", "size:alias"),
]


@pytest.mark.parametrize(("text", "expected"), [*CPP, *C, *OWN_MACROS, *UNKNOWN_MACROS, *BRANCHES])
def test_each_form_of_declaration_is_read(text, expected):
    assert summary(read(text)) == expected


def test_plain_forms_leave_few_words_in_doubt():
    texts = (text for text, _ in (*CPP, *C, *OWN_MACROS, *BRANCHES))
    parts = [part for text in texts for part in read(text).unparsed if not part.elaborated]
    assert not any(part.pastes for part in parts)
    assert [part.scope for part in parts if part.pattern] == ["n::k"]
    words = " ".join(word for part in parts for word in part.words)
    assert words == "C inner z_deflate OTHER LOOP x _SIZE_DEFINED"


def test_lines_and_conditions():
    text = (
        "/* a\n b */\n#define M \\\n  1\n#if A || B\n#ifndef _C\n"
        "template <class T>\nint\nf();\n#endif\n#endif"
    )
    for saved in (text, "\ufeff" + text.replace("\n", "\r\n")):
        found = [(d.name, d.line, d.condition) for d in read(saved).declarations]
        assert found == [("M", 3, None), ("f", 9, "(A || B) && !defined(_C)")]


def test_macros_are_those_left_defined():
    file = read(
        "#ifndef A_H\n#define A_H\n#define KEPT(x) x\n#define GONE\n#undef GONE\n#undef THEIRS\n"
        "#ifndef __DEFAULT\n#define __DEFAULT 4\n#endif\n"
        "#ifdef _WIN32\n#define SIZE 2\n#else\n#define SIZE 4\n#endif\n#endif",
        b="#define THEIRS",
    )
    found = [(d.name, d.taken, d.body) for d in file.declarations]
    assert found == [("KEPT", True, "x"), ("__DEFAULT", True, None), ("SIZE", True, None)]
    assert file.undefines == ("THEIRS",)


def test_an_included_macro_wins_over_a_namesake():
    file = read(
        '#include "c.h"\nOPEN int x; }',
        b="#define OPEN namespace b {",
        c="#define OPEN namespace c {",
    )
    assert summary(file) == "c::x:variable"


def test_a_macro_of_a_header_that_is_not_included_may_be_defined():
    assert summary(read("#ifndef CONFIG\nint x;\n#endif", b="#define CONFIG 1")) == "x:variable?"


def test_a_file_included_within_braces_declares_in_that_scope():
    texts = {
        "a.h": 'namespace n {\n#include "b.inc"\nenum {\n#include "c.def"\n}; }',
        "b.inc": "int x;",
        "c.def": "y, z",
    }
    files = read_declarations(texts).files
    assert [summary(file) for file in files.values()] == [
        "n::x:variable n::y:enumerator n::z:enumerator",
        "",
        "",
    ]


def test_a_header_that_comes_back_by_another_declares_its_names():
    text = '/* a\n */\n#ifndef INSIDE\n#include "b.h"\n#else\nint x;\n#endif'
    assert summary(read(text, b='#define INSIDE\n#include "a.h"')) == "x:variable"
    assert summary(read(text, b="#define INSIDE")) == "x:variable?"


def test_targets_are_qualified():
    text = (
        "namespace a { namespace b { struct S; } using T = b::S; using namespace b; using P = T*; }"
    )
    targets = {d.kind: d.target for d in read(text).declarations if d.target}
    assert targets == {"alias": "a::b::S", "using_directive": "a::b"}


@pytest.mark.parametrize(
    ("text", "hidden", "not_hidden"),
    [
        ("namespace n { LIB_DECLARE(Widget); }", "n::WidgetPtr", "WidgetPtr"),
        ("enum { LIB_CODE(Busy), other };", "kBusy", "kIdle"),
        ("namespace n { struct A { friend void swap(A&, A&) {} }; }", "n::swap", "n::swap_all"),
        (
            "#ifdef _REENTRANT\n#define G(n) int *__##n(void);\n"
            "#else\n#define G(n) int n;\n#endif\n#define ALL G(depth)\nALL",
            "__depth",
            "__width",
        ),
        ("int broken ) (;", "broken", "other"),
        ("void f() { \nint later();", "later", "other"),
    ],
)
def test_what_cannot_be_read_may_hide_a_name(text, hidden, not_hidden):
    parts = read(text).unparsed
    assert any(part.may_declare(hidden) for part in parts)
    assert not any(part.may_declare(not_hidden) for part in parts)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('#warning "a.h is deprecated"', ("a.h is deprecated", False, True)),
        ("#warning Don't: use b.h instead", ("Don't: use b.h instead", False, True)),
        ('#pragma message("moved " "to b.h")', ("moved to b.h", False, True)),
        ('#define W _Pragma("GCC warning \\"obsolete\\"")\nW', ("obsolete", False, True)),
        (
            '#ifdef _MSC_VER\n#pragma message("obsolete")\n#else\n#warning obsolete\n#endif',
            ("obsolete", False, True),
        ),
        (
            '#if __cplusplus < 201402\n#warning "C++11 is deprecated"\n#endif',
            ("C++11 is deprecated", False, False),
        ),
        ('LIB_HEADER_DEPRECATED("<b.h>")', ("deprecated header: <b.h>", False, True)),
        ("#ifndef A_H\n#define A_H\n#error Use b.h\n#endif", ("Use b.h", True, True)),
        ('#pragma message("building a.h")', None),
        ("#ifdef _WIN16\n#error no longer supported\n#endif", None),
        ("#define LIB_HEADER_DEPRECATED(x)", None),
    ],
)
def test_a_deprecated_header_is_recognised(text, expected):
    found = read(text).deprecation
    assert (found and (found.message, found.fatal, found.taken)) == expected


def test_a_header_that_refuses_to_stand_alone():
    assert read(
        "#ifndef LIB_INSIDE\n#error Include b.h\n#endif", b="#define LIB_INSIDE"
    ).refuses_alone
    assert not read("#ifdef _WIN16\n#error no\n#endif").refuses_alone


@pytest.mark.parametrize(
    "text",
    [
        "".join(f"#define M{n + 1} M{n} M{n}\n" for n in range(60)) + "M60",
        "#define D(x) x##x\n#define E(x) D(x)\n" + "E(" * 60 + "a" + ")" * 60,
        "#define F(x) x\n" + "F(" * 1500 + ")" * 1500,
        "#if " + "(" * 3000 + "\n#endif\n#if " + "!" * 390 + "1\n#endif\n#if 1/0\n#endif",
        "#if _A\n" * 1500 + "#endif\n" * 1500,
        "#endif\n#else\n#define\n#if\n#endif",
    ],
    ids=["doubling", "pasting", "nested calls", "expressions", "nested ifs", "strays"],
)
def test_runaway_text_ends_and_spares_what_came_before(text):
    assert summary(read(f"int first;\n{text}")).startswith("first:variable")


def test_damaged_text_raises_nothing():
    chance = random.Random(1)
    forms = [text for text, _ in (*CPP, *C, *OWN_MACROS, *UNKNOWN_MACROS, *BRANCHES)]
    for _ in range(400):
        tokens = tokens_of("\n".join(chance.sample(forms, 3)))
        for _ in range(6):
            position = chance.randrange(len(tokens))
            tokens[position : position + chance.randrange(3)] = chance.choices(
                tokens, k=chance.randrange(2)
            )
        text = "int first;\n" + " ".join(tokens)
        assert read_names({"a.h": text}).files["a.h"].declarations[0].name == "first", text


@pytest.mark.parametrize(
    ("text", "is_note"),
    [
        ('#pragma message("deprecated")', True),
        ('_Pragma("message(\\"deprecated\\")")', True),
        ('#pragma GCC warning "deprecated"', False),
        ("#warning message is deprecated", False),
        ('#ifdef _MSC_VER\n#pragma message("obsolete")\n#else\n#warning obsolete\n#endif', False),
    ],
)
def test_a_pragma_message_is_only_a_note(text, is_note):
    assert read(text).deprecation.is_note is is_note
