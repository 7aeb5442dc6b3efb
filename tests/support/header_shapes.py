"""Libraries that are large in one way each. A shape makes the texts for a number of items."""

BASE = "#pragma once\n#define BASE 5\nnamespace lib { extern int level; struct Item {}; }\n"


def each(n, item):
    """`item` n times, with its number for `@` and the number before for `~`."""
    return "".join(item.replace("@", str(i + 1)).replace("~", str(i)) for i in range(n))


def header(*parts):
    """One header. Every second part is repeated."""

    def texts(n):
        text = "".join(each(n, part) if i % 2 else part for i, part in enumerate(parts))
        return {"base.h": BASE, "a.h": f'#include "base.h"\n{text}\n'}

    return texts


def files(text):
    return lambda n: (
        {"base.h": BASE}
        | {f"h{i + 1}.h": text.replace("@", str(i + 1)).replace("~", str(i)) for i in range(n)}
    )


SHAPES = {
    "long enum": header("enum Op {\n", "  OP_@ = BASE + @,\n", "};"),
    "enum under many #ifs": header("enum Op {\n", "#ifdef _A@\n  OP_@,\n#endif\n", "};"),
    "X-macro list": header(
        "#define LIST(X) \\\n", " X(N@, BASE) \\\n", "\n#define E(a, b) a = b,\nenum K { LIST(E) };"
    ),
    "many macros": header("", "#define M@ (BASE + @)\n"),
    "chain of macros": header("", "#define M@ M~\nint a@ = M@;\n"),
    "one macro, redefined": header("", "#ifdef _A@\n#define M @\n#endif\nint a@[M];\n"),
    "one macro, undefined": header("", "#define X(n) int n##@;\nX(a)\n#undef X\n"),
    "unknown macro calls": header("", "DECLARE(T@)\n"),
    "many arguments": header("#define ALL(...) int __VA_ARGS__;\nALL(a", ", a@", ")"),
    "unclosed calls": header("#define F(x) x\n", "F( a@ { }\n"),
    "many functions": header("", "int f@(lib::Item* item, int n = lib::level);\n"),
    "many overloads": header("", "#ifdef _A@\nvoid f(T@);\n#endif\n"),
    "many declarators": header("int a", ", a@ = 1", ";"),
    "long initialiser": header("int a[] = {\n", "  {lib::level, @},\n", "};"),
    "many members": header(
        "struct S {\n", "  friend int f@(S); enum { E@ }; struct T@* p@;\n", "};"
    ),
    "long function": header("inline void f() {\n", "  if (lib::level) { int a@ = BASE; }\n", "}"),
    "many namespaces": header("", "namespace n@ { struct S@ {}; lib::Item f(); }\n"),
    "many usings": header(
        "", "namespace n@ { using namespace lib; inline int f() { return level; } }\n"
    ),
    "usings in one scope": header(
        "", "namespace n@ { int v@; } using namespace n@; int w@ = v@;\n"
    ),
    "chain of usings": header("", "namespace n@ { using namespace n~; int v@ = v~; }\n"),
    "chain of aliases": header("", "namespace n@ = n~; using T@ = T~;\n"),
    "nested namespaces": header("", "namespace n@ { int v@ = lib::level;\n", "", "}"),
    "nested linkages": header("", 'extern "C" { int v@;\n', "", "}"),
    "nested classes": header("", "struct S@ { lib::Item item;\n", "", "};"),
    "nested parentheses": header("int a = ", "(lib::level + ", "1", ")", ";"),
    "nested templates": header("using T = ", "A<", "int", ">", ";"),
    "many #ifs": header("", "#if BASE > @\nint a@;\n#else\nlong a@;\n#endif\n"),
    "long #elif chain": header("#if _A0\n", "#elif _A@\nint a;\n", "#else\nint a;\n#endif"),
    "nested #ifs": header("", "#ifdef _A@\nint a@;\n", "", "#endif\n"),
    "#ifs in one statement": header("int f(int a\n", "#ifdef _A@\n, int a@\n#endif\n", ");"),
    "long condition": header("#if BASE", " || defined(_A@)", "\nint a;\n#endif"),
    "chain of headers": files('#pragma once\n#include "h~.h"\n#define M@ @\nint a@ = M@ + M~;\n'),
    "one macro in many headers": files("#pragma once\n#define TAG @\nint a@ = TAG;\n"),
}
