"""Which changes of a header's text count as a removed or changed declaration."""

import pytest

from tests.support.named import diff_of, sections_of, sources

MACROS = """#pragma once
#define LIB_API __attribute__((visibility("default")))
#define LIB_DEPRECATED(why) [[deprecated(why)]]
#define LIB_BEGIN namespace lib { inline namespace v%s {
#define LIB_END } }
"""


def texts_of(files, number):
    """`files` is the code of `a.h` in the namespace `lib`, or that of several files by name."""
    files = {"a.h": files} if isinstance(files, str) else files
    texts = {n: f'#include "macros.h"\nLIB_BEGIN\n{t}\nLIB_END\n' for n, t in files.items()}
    return texts | {"macros.h": MACROS % number}


def compared(old, new):
    texts = texts_of(old, 1), texts_of(new, 2)
    return diff_of(*texts, texts=texts)


def printed(crawl, old, new):
    sides = sources("old", texts_of(old, 1)), sources("new", texts_of(new, 2))
    return crawl.ok("diff", *sides, "-v").out


def breaks(crawl, old, new):
    """The first line of each entry that `diff` prints about a declaration or a public header."""
    headings = ("Declarations", "Functions no longer virtual", "Public headers removed")
    sections = sections_of(printed(crawl, old, new)).items()
    return [
        entry[0] for title, entries in sections if title.startswith(headings) for entry in entries
    ]


def members(text, head="class A"):
    return f"{head} {{\npublic:\n{text}\n}};"


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("class A {}; int f(A a);", "LIB_API int f(A other); class LIB_API A {};"),
        (
            "int f();",
            'LIB_DEPRECATED("no") [[nodiscard]] inline int OTHER_CALL f(void) { return 1; }',
        ),
        ("void f(A const& a, const int n, char* const p);", "void f(const lib::A&, int, char *);"),
        (
            "std::size_t f(std::function<void(int code)>);",
            "auto f(std::function<void(int)> g) -> size_t;",
        ),
        ("template <class T> T f(T a);", "template <typename U, int N = 1>\nconstexpr U f(U b);"),
        ("struct A : protected B {};", "struct A {};"),
        (
            "template <class T> Of<T> f(Args<T>);",
            "template <class T> typename R<T>::type f(Args<T>);",
        ),
        ("template <class T> void f(Args<T>);", "template <class T> void f(typename A<T>::type);"),
        ("void f(int a);", "void f(int a = 1) noexcept; void f(long);"),
        ("typedef void (*Done)(int code);", "using Done = void (*)(int);"),
        ("enum E { A, B = 2 }; const int N = 1;", "enum E { B = 3, A, C, }; constexpr int N{2};"),
        ("namespace detail { int f(); } int _g();", ""),
        ("#if 0\nint f(); isn't code {\n#endif\nint g();", "int g();"),
        (members("int a, *b; void f(); private: int c;"), members("void f() {} int* b; int a;")),
        (members("A(int a) : a_(a), b_{1} {} void f();"), members("A(int); virtual void f();")),
        (members("A(); ~A(); A(const A&) = default;"), members("")),
        (members("Q_OBJECT\nprivate:\nstruct B { int b; };"), members("")),
        (members("friend bool operator==(A, A);"), members("") + "bool operator==(A a, A b);"),
        (
            members("virtual void f();"),
            members("virtual void f();", "struct B") + "struct A : B {};",
        ),
        (
            members("virtual void f();", "struct B")
            + members("virtual void f();", "class A : public B"),
            members("virtual void f();", "struct B") + members("void f();", "class A : public B"),
        ),
        (members("const char* what() const override;", "struct A : Far"), "struct A : Far {};"),
        (
            members("int a;"),
            "#ifdef X\nclass A : public B {\n#else\nclass A {\n#endif\npublic: int a; };",
        ),
        (
            {"a.h": members("int a;"), "b.h": ""},
            {"a.h": '}}\n#include "b.h"\nLIB_BEGIN', "b.h": members("int a;")},
        ),
    ],
)
def test_what_users_do_not_depend_on_is_no_change(old, new):
    assert compared(old, new).breaks.declarations == ()


# The old code, the new code, and what `diff` says.
CHANGES = [
    (members("virtual void f();"), members("void f();"), "A::f: no longer virtual"),
    (members("void f();"), members("private: void f();"), "A::f"),
    (members("protected: int a;"), members(""), "A::a"),
    (members("void f(); int a;"), "", "A"),
    (members("A(int);"), members("explicit A(int);"), "A::A: now explicit"),
    (members("A(const A&);"), members("A(const A&) = delete;"), "A::A: now deleted"),
    (
        members("int f() const;"),
        members("long f();"),
        "A::f: no longer const; type int became long",
    ),
    (members("virtual void f();"), members("virtual void f() = 0;"), "A::f: now pure virtual"),
    (members(""), members("private: virtual void f() = 0;"), "A: new pure virtual function f"),
    (members("operator bool() const;"), members(""), "A::operator bool"),
    ("struct A : B, C {};", "struct A final : B {};", "A: now final; no longer derives from C"),
    ("void f(int a, char b);", "void f(int a, long c);", "f: takes long in place of char"),
    ("void f(int a);", "void f(int a, bool b = true);", "f: may also take bool"),
    (
        "template <class T> void f(int a, Args<T> b);",
        "template <class T> void f(long a, typename Of<T>::type b);",
        "f: takes long in place of int",
    ),
    ("template <subclass N> void f();", "void f();", "f: no longer template <subclass>"),
    ("void f(int a = 1);", "void f(int a);", "f: lost the default 1"),
    ("void f(int); void f(A*);", "void f(int);", "f: the overload (A*)"),
    ("enum class E { A, B };", "enum class E { A };", "E::B"),
    ("using Id = int;", "using Id = Guid;", "Id: type int became Guid"),
    ("typedef struct tag { int a; char b[2]; } S;", "typedef struct { int a; } S;", "S::b"),
    ("HANDLE LIB_API open();", "DWORD LIB_API open();", "open: type HANDLE became DWORD"),
]


@pytest.mark.parametrize(("old", "new"), [change[:2] for change in CHANGES])
def test_each_change_is_one_broken_declaration(old, new):
    assert len(compared(old, new).breaks.declarations) == 1


def test_each_change_is_one_line(crawl):
    """One run compares them all, each in a header and a namespace of its own."""
    old_files, new_files, expected = {}, {}, []
    for n, (old, new, said) in enumerate(CHANGES):
        old_files[f"h{n}.h"] = f"namespace n{n} {{\n{old}\n}}"
        new_files[f"h{n}.h"] = f"namespace n{n} {{\n{new}\n}}"
        expected.append(f"lib::n{n}::{said}")
    lines = [line for line in breaks(crawl, old_files, new_files) if "::tag: gone" not in line]
    assert sorted(lines) == sorted(expected)


def test_the_worst_comes_first_with_its_remedy_and_standard_headers_come_last(crawl):
    old = members('void a(int); virtual void b(); LIB_DEPRECATED("use " "\\"d\\"") void c();')
    includes = "}}\n#include <map>\n#include <set>\nLIB_BEGIN\n"
    old, new = includes + old, members("void a(long); void b();")
    changes = compared(old, new)
    assert [
        (d.change, d.name, d.file, d.old, d.new, d.hint) for d in changes.breaks.declarations
    ] == [
        ("removed", "lib::A::c", "a.h", "void c();", None, 'use "d"'),
        ("changed", "lib::A::b", "a.h", "virtual void b();", "void b();", None),
        ("changed", "lib::A::a", "a.h", "void a(int);", "void a(long);", None),
    ]
    said = printed(crawl, old, new)
    assert said.splitlines()[0] == (
        "old -> new: 1 declaration removed, 1 function no longer virtual, 1 declaration changed, "
        "2 standard headers dropped from public headers"
    )
    (entry,) = list(sections_of(said).values())[3]
    assert entry[0] == "<map>, <set>: include those that your code uses"


def test_a_function_that_an_unlisted_header_may_declare_is_not_called_removed():
    changes = compared("int f();", '}}\n#include "generated.h"\nLIB_BEGIN')
    assert not changes.breaks.declarations and changes.has_doubts


def test_a_header_whose_braces_do_not_balance_is_a_doubt_and_loses_nothing():
    changes = compared(members("int a;"), "class A { public: int b; OTHER_END")
    assert not changes.breaks.declarations and changes.code_unread == ("a.h",)


def test_a_moved_declaration_is_not_in_the_changed_code():
    old = members("int f() { return 1; }\nint a;\nint b;\nint c;\nvoid g();")
    new = members("int a;\nint b;\nint c;\nint f() { return 1; }\nvoid h();")
    (code,) = (each for each in compared(old, new).code if each.file == "a.h")
    assert [(edit.old, edit.new) for edit in code.edits] == [(("void g();",), ("void h();",))]


def test_a_removed_headers_successor_may_be_an_unlisted_one(crawl):
    def files(included):
        return {"a.h": f'}}}}\n#include "{included}"\nLIB_BEGIN'}

    said = breaks(crawl, files("log.h") | {"log.h": "struct Log {};"}, files("logging/log.hpp"))
    assert said == [
        "log.h was removed; its includers now include logging/log.hpp, which is not listed"
    ]


def test_the_members_of_a_class_that_became_a_namespace_are_compared(crawl):
    old = members("enum Key { A }; static bool pressed(Key); static void poll();", "class Keys")
    new = "namespace Keys { enum class Key { A }; bool pressed(Key); }"
    assert breaks(crawl, old, new) == [
        "lib::Keys::poll",
        "lib::Keys: was class, is now namespace",
        "lib::Keys::Key: now an enum class",
    ]


def test_a_renamed_inline_namespace_is_told_once_and_changes_no_declaration(crawl):
    changes = compared("struct A {};", "struct A {};")
    assert changes.inline_namespaces_gone == ("lib::v1",) and not changes.breaks.declarations
    (note,) = changes.warnings
    assert "inline namespace lib::v1 is gone" in note
    assert printed(crawl, "struct A {};", "struct A {};").splitlines()[1:] == [f"warning: {note}"]


def test_a_name_that_another_headers_unlisted_include_may_have_is_only_gone_from_its_own(crawl):
    other = {"b.h": '}}\n#include "generated.h"\nLIB_BEGIN'}
    said = breaks(crawl, {"a.h": "int f();"} | other, {"a.h": ""} | other)
    assert said == ["lib::f: gone from a.h; a header that was not read may have it"]


def test_a_removed_enumerator_is_listed_once(crawl):
    assert breaks(crawl, "enum E { A, B };", "enum E { A };") == ["lib::E::B"]
