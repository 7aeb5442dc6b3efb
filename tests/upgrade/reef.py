"""Reef, a made-up library whose releases break their users in every way that `upgrade` knows."""

_BASE = """#define REEF_VERSION {}
#define REEF_BEGIN namespace reef {{ inline namespace v{} {{
#define REEF_END }}}}
#define REEF_TRACE(value)
"""
_TEXT = """#include "reef/base.h"
#define REEF_SEPARATOR ','
REEF_BEGIN
struct Text { int size; };
int join(int count);
int width(Text text);
namespace io { int print(int value); }
REEF_END
"""
_SHAPE = '#include "reef/base.h"\nREEF_BEGIN\nstruct Shape { int area() const; };\nREEF_END\n'
_CSV = "namespace reef { int to_csv(int row); }\n"
_CORE = "REEF_BEGIN\nint open();\nstruct Widget {{ int join(); }};\n{}REEF_END\n"

_1_0 = {
    "base.h": _BASE.format(100, 1),
    "text.h": _TEXT,
    "shape.h": _SHAPE,
    "core.h": "#include <kelp/kelp.h>\n"
    '#include "reef/shape.h"\n#include "reef/text.h"\n'
    + _CORE.format("int legacy();\nint pad(int count);\n"),
    "bytes.h": "#include <stdint.h>\n",
    "csv.h": _CSV,
    "log.h": '#include "reef/text.h"\nnamespace reef { struct Record {}; }\n',
    "old.h": '#include "reef/shape.h"\n',
    "os.h": '#include "reef/text.h"\n',
    "generated.h": '#include "reef/text.h"\n',
    "wide.h": "#ifdef __GNUC__\nnamespace reef { int wide(); }\n#endif\n",
    "task.h": "namespace reef { struct task {}; }\n",
    "tasks.h": '#include "reef/task.h"\n',
    "port.h": "int port_open();\n#define REEF_PORT 1\n",
    "shim.h": "int port_close();\n#define REEF_SHIM 1\n",
    "link.h": "struct reef_node { int id; };\nstruct reef_link { struct reef_node *to; };\n",
    "c_types.h": "struct reef_point { int x; };\ntypedef int reef_id;\nint reef_count(void);\n",
    "c_api.h": '#include "reef/c_types.h"\nint reef_start(void);\n',
}
_1_5 = {
    **_1_0,
    "base.h": _BASE.format(150, 1),
    "core.h": _1_0["core.h"].replace('#include "reef/text.h"\n', ""),
}
_2_0 = {
    **{name: text for name, text in _1_0.items() if name not in ("csv.h", "log.h")},
    "base.h": _BASE.format(200, 2),
    "core.h": '#include "reef/base.h"\n' + _CORE.format("struct Shape;\n"),
    "text.h": _TEXT + '#include "reef/detail/pad.h"\n',
    "detail/pad.h": "namespace reef { int pad(int count); }\n",
    "bytes.h": "",
    "io/csv.h": _CSV,
    "old.h": '#warning "old.h is deprecated, include reef/shape.h"\n#include "reef/shape.h"\n',
    "os.h": '#ifdef _WIN32\n#include "reef/text.h"\n#endif\n',
    "generated.h": '#include "reef/generated.tcc"\n',
    "generated.tcc": '#include "reef/text.h"\n',
    "c_api.h": "int reef_start(void);\n",
    "wide.h": '#ifdef REEF_ALL\n#include "reef/extra.h"\n#endif\n',
    "extra.h": "namespace reef { int wide(); }\n",
    "task.h": "namespace reef { namespace task { int resume(); } }\n",
    "tasks.h": "",
    "link.h": "struct reef_link { struct reef_node *to; };\n",
    "port.h": "#ifdef __TANDEM\n#include <spthread.h>\n#endif\n",
    "shim.h": "#include <kelp/kelp.h>\n",
}
RELEASES = {
    version: {f"include/reef/{name}": f"#pragma once\n{text}" for name, text in files.items()}
    for version, files in {"1.0": _1_0, "1.5": _1_5, "2.0": _2_0}.items()
}
KELP = {"kelp/kelp.h": "#pragma once\nnamespace kelp { struct Leaf {}; }\n"}
"""Another library, which Reef 1.0 includes."""
