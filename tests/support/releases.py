"""Tiny sites of several releases, for the scheduled job."""

from pathlib import Path

from prometheus_client.parser import text_string_to_metric_families

from tests.support import model

OLD = {
    "src/app.cpp": ["include/net.h", "include/log.h"],
    "include/net.h": ["include/buf.h", "Eigen/Core"],
    "include/log.h": ["include/buf.h", "vector"],
    "include/buf.h": [],
    "include/zip.h": [],
}
NEW = {**OLD, "include/net.h": ["include/zip.h", "Eigen/Core"]}
NEWER = {path: targets for path, targets in OLD.items() if path != "include/zip.h"}


def releases(versions, listed=None):
    """`listed` are the versions that the root links to; by default, all."""
    links = "".join(f'<a href="{v}/">{v}</a>' for v in (versions if listed is None else listed))
    files = {"index.html": f"<html><body>{links}</body></html>".encode()}
    for version, includes in versions.items():
        files |= model.write_site(includes, prefix=f"{version}/")
    return files


def deploy(server, versions, listed=None):
    server.content = releases(versions, listed)
    server.deploy += 1


def entry(server, versions="all", **more):
    return {"name": "lib", "base_url": getattr(server, "url", server), "versions": versions, **more}


def states(ran):
    return {version["name"]: version["status"] for version in ran.json["sites"][0]["versions"]}


def metrics():
    families = text_string_to_metric_families(Path("job/sync.prom").read_text())
    return {(s.name, *s.labels.values()): s.value for family in families for s in family.samples}
