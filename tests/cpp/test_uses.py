"""Which names a text uses, and which it only declares or mentions."""

import pytest

from crawler.cpp.uses import Code


def uses_of(word, text):
    code = Code(text)
    every = [use for use in code.usage().uses if word in use.name.split("::")]
    assert every == code.usage({word}).uses
    return every


@pytest.mark.parametrize(
    "text",
    [
        "int x = N;",
        "int x = y * N;",
        "N x;",
        "const N& x = y;",
        "void f(const N);",
        "void f(int, N);",
        "void f() { return N; }",
        "void f() { g(y * N); }",
        "void f() { if (y & N) {} }",
        "void f() { if (a < b && c > N) {} }",
        "void f() { x = (int) y * N; }",
        "void f() { y ? z : N; }",
        "void f() { switch (y) { case N: break; } }",
        "void f() { if (y) g(); else N(); }",
        "void f() { for (int i = 0; i < N; ++i) {} }",
        "void f() { g(~N); }",
        "void f() { g(1, N); int a, b; }",
        "void f(int N) {} int g() { return N; }",
        "void f(int N); int g() { return N; }",
        "void f() { { int N; } g(N); }",
        "void f() { for (int N : v) {} g(N); }",
        "void f() { int N = lib::N(); }",
        "void f() { int N; g(::N); }",
        "struct A { int N; }; int g() { return N; }",
        "enum class E { N }; int g() { return N; }",
        "enum E { a = N };",
        "int a[] = {b * N, 2};",
        "struct A : public N {};",
        "struct N x;",
        "template <> struct N<int> {};",
        "template <typename T = N> struct A {};",
        "std::map<int, N> x;",
        "std::vector<N> x;",
        "using A = N;",
        "typedef N A;",
        "using lib::N;",
        "using ::N;",
        "int f() { return ::N; }",
        "auto f() -> lib::N;",
        "class N A {};",
        "N void f();",
        "void f() N;",
        "void lib::N::f() {}",
        "#define M(x) N(x)",
        "int x = 1'000 + N + 1'000;",
        "char c = '\"'; int x = N; char d = '\"';",
    ],
)
def test_a_use_is_found(text):
    assert len(uses_of("N", text)) == 1


@pytest.mark.parametrize(
    "text",
    [
        "// N\n/* N */ auto s = \"N\"; auto c = 'N';",
        'auto s = R"x(a " N )" N)x";',
        "// one \\\n N",
        "void f() { a.N(); a->N(); a.template N<int>(); A<int>::N(); }",
        "A a = {.N = 1};",
        "void f() { int N = 1; g(N); }",
        "void f() { Foo N(1); g(N); }",
        "void f() { Foo* N = 0; g(N); }",
        "void f() { int a = g(1, 2), *N; g(N); }",
        "void f() { std::map<int, A>::iterator N; g(N); }",
        "void f() { decltype(a) N; g(N); }",
        "void f() { auto [a, N] = g(); g(N); }",
        "void f() { for (auto& N : v) g(N); }",
        "void f() { for (size_t N = 0; N < 3; ++N) { g(N); } }",
        "void f() { if (Foo* N = g()) { g(N); } else { g(N); } }",
        "void f() { g([N = 1] { return N; }); }",
        "void f() { g([](Foo& N) { return N; }); }",
        "void f() { try {} catch (Foo& N) { g(N); } }",
        "void f() { N: goto N; }",
        "void f() { g(offsetof(struct a, N)); }",
        "void f(Foo* N, int b) { g(N); }",
        "void f(int a = 1, Foo* N = 0) { g(N); }",
        "void f(void (*N)(int)) { N(1); }",
        "A::A(int N) : a{N}, b{N} { g(N); }",
        "struct A { int f() { return N; } int N; };",
        "struct A { A() : N(1) {} unsigned N : 3; };",
        "struct A { public: Foo* N(); int f() { return N(); } };",
        "struct A { enum { N }; int f() { return N; } };",
        "template <class N> void f(N a) { N b; }",
        "template <int N> struct A { int a[N]; };",
        "template <class... N> void f(N... a) {}",
        "#define M(N) g(N)",
        "#define M(x) N##x",
        "#define M(x) do { int N = x; g(N); } while (0)",
        "#include <N>\n#pragma N",
    ],
)
def test_what_is_no_use_is_left_out(text):
    assert uses_of("N", text) == []


@pytest.mark.parametrize(
    "text",
    [
        "int N;",
        "static const Foo* N(int a) { return 0; }",
        "template <class T> std::vector<T> N(T a);",
        'extern "C" { API int N(void); }',
        "struct N {};",
        "class API N final : public A {};",
        "enum { a, N = 3 };",
        "typedef struct { int a; } N;",
        "typedef int (*N)(void);",
        "using N = int;",
        "inline namespace v1 { namespace { Foo N{1}; } }",
    ],
)
def test_a_declaration_is_recorded(text):
    usage = Code(f"namespace app {{ {text} }}").usage({"N"})
    assert (usage.declared, usage.uses) == ({"app::N"}, [])


@pytest.mark.parametrize(
    ("text", "meaning"),
    [
        ("using namespace lib; N x;", "lib::N"),
        ("using namespace lib; using namespace io; N x;", "lib::io::N"),
        ("namespace l = lib::io; l::N x;", "lib::io::N"),
        ("namespace l = lib; namespace i = l::io; using namespace i; N x;", "lib::io::N"),
        ("namespace app { namespace l = lib; } using namespace app; l::N x;", "lib::N"),
        ("namespace app { using namespace lib; } app::N x;", "lib::N"),
        ("namespace lib { namespace app { N x; } }", "lib::N"),
        ("namespace lib::io { N x; }", "lib::io::N"),
        ("void lib::A::f() { N x; }", "lib::N"),
        ("lib::A::A() : a{1}, b{2} { N x; }", "lib::N"),
        ("namespace lib {\n#if A\nvoid f(int) {\n#else\nvoid f() {\n#endif\n} N x; }", "lib::N"),
    ],
)
def test_a_name_is_looked_up_as_a_compiler_would(text, meaning):
    assert meaning in uses_of("N", text)[0].candidates


def test_a_using_directive_ends_with_its_block():
    (use,) = uses_of("N", "void f() { using namespace lib; }\nN x;")
    assert (use.candidates, use.line) == (("N",), 2)


@pytest.mark.parametrize(
    ("text", "needs"),
    [
        ("N x;", "definition"),
        ("int x = sizeof(N);", "definition"),
        ("struct A : N {};", "definition"),
        ("void f(N x) {}", "definition"),
        ("int f(const N& x) { return x.size(); }", "definition"),
        ("void f() { N* x = g(); x->run(); }", "definition"),
        ("void f(N* x) { g(x); }", "declaration"),
        ("void f(N x);", "declaration"),
        ("using A = N;", "declaration"),
        ("using A = N; A a;", "perhaps"),
        ("std::unique_ptr<N> x;", "perhaps"),
        ("struct N* x;", "nothing"),
    ],
)
def test_a_use_says_whether_a_forward_declaration_would_do(text, needs):
    assert [use.needs for use in uses_of("N", text)] == [needs]
