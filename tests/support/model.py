"""A model of what Doxygen and Graphviz publish for a given include graph.

tests/aggregate/test_model.py holds it against the real programs.
"""

from collections import deque
from html import escape

_FOOTER = "</div></body></html>\n"


def stem(path):
    return path.replace("_", "__").replace("/", "_2").replace(".", "_8")


def draw(root, children, max_nodes):
    """(nodes by number, numbers in map order, edges), or None where Doxygen draws nothing."""
    if not 0 < len(children.get(root, ())) < max_nodes:
        return None
    visible, queue = {root}, deque([root])
    while queue and len(visible) < max_nodes:
        for child in children.get(queue.popleft(), ()):
            if child not in visible and len(visible) < max_nodes:
                visible.add(child)
                queue.append(child)
    number, stack = {}, [root]
    while stack:
        node = stack.pop()
        if node not in number:
            number[node] = len(number) + 1
            stack += [child for child in reversed(children.get(node, ())) if child in visible]
    edges = sorted(
        (number[a], number[b]) for a in number for b in children.get(a, ()) if b in number
    )
    order = list(dict.fromkeys([1, *(child for _, child in edges)]))
    return [None, *number], order, edges


def write_map(root, children, listed, max_nodes, dialect):
    drawn = draw(root, children, max_nodes)
    if drawn is None:
        return None
    nodes, order, edges = drawn
    lines = []
    for n in order:
        href = f"${stem(nodes[n])}.html" if n > 1 and nodes[n] in listed else None
        link = f'href="{href}" ' if href else ""
        x, y = n * 7919 % 4000, n * 31 % 900
        rest = f'title=" " alt="" coords="{x},{y},{x + 140},{y + 27}"/>'
        if dialect == "imap":
            lines += [f"rect {href} {x},{y} {x + 140},{y + 27}"] if href else []
        elif dialect == "edges":
            lines.append(f'<area shape="rect" id="Node{n:06}" {link}{rest}')
        elif href or dialect == "all-boxes":
            id_ = "" if dialect == "no-ids" else f'id="node{n}" '
            lines.append(f'<area shape="rect" {id_}{link}{rest}')
    for n, (a, b) in enumerate(edges if dialect == "edges" else (), 1):
        lines.append(f'<area shape="poly" id="edge{n}_Node{a:06}_Node{b:06}" {rest}')
    if dialect == "imap":
        return "\n".join(["base referer", *lines, ""]).encode()
    title = "G" if dialect == "no-ids" else escape(root)
    return "\n".join([f'<map id="{title}" name="{title}">', *lines, "</map>\n"]).encode()


def _head(title):
    return (
        f'<html><head><meta name="generator" content="Doxygen 1.9.4"/>'
        f'<title>{escape(title)}</title></head><body><div class="contents">'
    )


def file_list(paths, *, pages=True, listings=False):
    def cell(path):
        folder, name = escape(path[: path.rfind("/") + 1]), escape(path.rpartition("/")[2])
        entry = f'<a class="el" href="{stem(path)}.html">{name}</a>' if pages else f"<b>{name}</b>"
        return folder + entry + f' <a href="{stem(path)}_source.html">[code]</a>' * listings

    rows = "".join(f'<tr><td class="indexkey">{cell(path)}</td></tr>\n' for path in paths)
    return f"{_head('File List')}<table>{rows}</table>{_FOOTER}".encode()


def listing(path, lines, after=""):
    """The listing of lines that are markup already."""
    rows = "".join(
        f'<div class="line"><a id="l{n:05}" name="l{n:05}"></a>'
        f'<span class="lineno">{n:5}</span>{line}</div>\n'
        for n, line in enumerate(lines, 1)
    )
    head = _head(f"{path} Source File")
    return f'{head}<div class="fragment">{rows}{after}</div>{_FOOTER}'.encode()


def listings_site(texts):
    """What Doxygen's defaults give for undocumented headers: a listing each, and no page."""
    files = {
        f"{stem(path)}_source.html": listing(path, map(escape, text.splitlines()))
        for path, text in texts.items()
    }
    return files | {"files.html": file_list(sorted(texts), pages=False, listings=True)}


def write_site(includes, *, max_nodes=50, dialect="all-boxes", hidden=(), prefix=""):
    """A name that is no key of `includes` is external. `hidden` files are drawn but not listed."""
    listed = includes.keys() - set(hidden)
    includers = {}
    for source, targets in includes.items():
        for target in targets:
            includers.setdefault(target, []).append(source)
    files = {"files.html": file_list(sorted(listed))}
    for path in listed:
        page = [_head(f"{path} File Reference"), '<div class="textblock">']
        for target in includes[path]:
            link = f'<a class="el" href="{stem(target)}_source.html">{escape(target)}</a>'
            page.append(f'<code>#include "{link if target in listed else target}"</code><br/>\n')
        for suffix, children in (("__incl", includes), ("__dep__incl", includers)):
            if body := write_map(path, children, listed, max_nodes, dialect):
                files[f"{stem(path)}{suffix}.map"] = body
                page.append(f'<img src="{stem(path)}{suffix}.png"/>')
        files[f"{stem(path)}.html"] = "".join([*page, "</div>", _FOOTER]).encode()
    return {prefix + name: body for name, body in files.items()}


def answer(includes, hidden=()):
    listed = includes.keys() - set(hidden)
    pairs = [
        (source, target) for source in listed for target in includes[source] if target in listed
    ]
    return {"files": sorted(listed), "source_only": [], "includes": pairs}


def random_library(rng, size):
    """Mostly layered, with some cycles and some standard headers."""
    names = [f"f{n}.{'cpp' if n < size // 4 else 'h'}" for n in range(size)]
    back = rng.choice([0, 0.02, 0.1])
    includes = {}
    for position, name in enumerate(names):
        density = rng.choice([0, 0.1, 0.25, 0.5])
        targets = [
            t for n, t in enumerate(names) if rng.random() < (density if n > position else back)
        ]
        targets += rng.sample(["vector", "string", "map"], rng.randrange(3))
        rng.shuffle(targets)
        includes[name] = [target for target in targets if target != name]
    return includes
