"""Words the errors that say why no Doxygen build was found, and what the user can do."""

from collections.abc import Sequence
from posixpath import basename

from crawler.discovery.found import NoBuild
from crawler.errors import suggestion
from crawler.fetch.outcomes import Fault
from crawler.model.site import Site, folder_of_link
from crawler.model.versions import ROOT_VERSION, version_folder
from crawler.text import some_of

READ_A_CHECKOUT = "To read a checkout of its sources instead, run: crawl path/to/checkout"
_SET_CREDENTIALS = "set CRAWL_TOKEN, or CRAWL_USERNAME and CRAWL_PASSWORD, or add the host to netrc"


def explain_obstacle(site: Site, no_build: NoBuild) -> str | None:
    """Return the message for an outage, a robots.txt, a login or a move that blocked the search.

    Return None if nothing blocked it, so that there really is no build.
    """
    outage = no_build.outage
    for name, failure in no_build.failures.items():
        url = site.url_of(name)
        if failure is outage:
            advice = "" if failure.fault is Fault.LIMIT else " Try again later."
            return f"Cannot get {url}: {failure.cause}.{advice}"
        if outage:  # An outage is reported ahead of any other failure.
            continue
        if failure.fault is Fault.ROBOTS:
            return (
                f"The site's robots.txt forbids fetching {url}. "
                "Ask its owner to allow it, or crawl a local copy of the site."
            )
        if failure.needs_login:
            return f"{url} needs a login ({failure.cause}). For private docs, {_SET_CREDENTIALS}."
        if failure.location and failure.location.endswith(f"/{name}"):
            new_url = failure.location.removesuffix(name)
            return f"The site has moved to {new_url}. To crawl it there, pass --base-url {new_url}"
    return None


def explain_no_build(site: Site, version: str, no_build: NoBuild, versions: Sequence[str]) -> str:
    """Return the message for a `version` that has no build.

    `versions` are those that the site does have, oldest first.
    """
    is_root = version == ROOT_VERSION
    where = site.address if is_root else site.url_of(version_folder(version))
    others = [name for name in versions if name not in (ROOT_VERSION, version)]
    others_found = f"Versions found: {some_of(others[::-1], 30)}."
    redirect = f" {_explain_redirect(no_build)}" if no_build.leads_outside else ""

    # If there are other versions, another tool's page is usually just the site's home page or its
    # error page. Only a front end's page in a version's folder is surely that version's docs.
    is_version_by_front_end = no_build.front_end and not is_root
    if no_build.made_with and (not others or is_version_by_front_end):
        message = (
            f"{where} was made with {no_build.made_with}, and holds no include graphs or source "
            f"listings.{redirect} If the library has pages by Doxygen too, give their URL. "
            + READ_A_CHECKOUT
        )
        return f"{message} {others_found}" if others else message
    is_build = no_build.landing and no_build.landing.generator and not no_build.leads_to
    if is_build and not no_build.failures and not (is_root and others):
        return (
            f"{where} is a Doxygen build without a file list, and no source listing was found "
            "through its pages. If you have its maps in a folder, `crawl parse` reads them. "
            + READ_A_CHECKOUT
        )
    unusual = no_build.unusual_failure
    if unusual and unusual.fault is Fault.CUT_SHORT:
        name = next(name for name, failure in no_build.failures.items() if failure is unusual)
        return f"{site.url_of(name)} is unusable: {unusual.cause}. Try again later."
    if is_root and others:
        return (
            f"{where} is not itself a Doxygen build. {others_found} "
            f"Pick one with --version.{redirect}"
        )
    if others and not no_build.leads_outside:
        guess = did_you_mean(version, others)
        return f"There is no version {version} at {site.address}.{guess} {others_found}"
    if not is_root and ROOT_VERSION in versions:
        return (
            f"There is no version {version} at {site.address}, which is itself one Doxygen "
            "build. Leave out --version."
        )
    return f"No Doxygen build was found at {where}. {_likely_cause(no_build)}"


def name_variants(version: str) -> list[str]:
    """Return other ways to write a version's name, such as `v1.2` and `1.2.0` for `1.2`."""
    bare = version.lstrip("vV")
    return [bare, f"v{bare}", f"{bare}.0", bare.removesuffix(".0"), version.lower()]


def did_you_mean(version: str, versions: Sequence[str]) -> str:
    """Return a sentence to append to an error if one of `versions` is similar, or else ""."""
    variants = name_variants(version)
    variant = next((name for name in versions if basename(name) in variants), None)
    return f" Did you mean {variant}?" if variant else suggestion(version, versions)


def _explain_redirect(no_build: NoBuild) -> str:
    target = folder_of_link((no_build.leads_outside or "").partition("?")[0])
    return f"Its index page leads to {target}, outside the base URL; to go there, pass --base-url."


def _likely_cause(no_build: NoBuild) -> str:
    if no_build.leads_outside:
        return _explain_redirect(no_build)
    if not no_build.failures:
        return (
            "It has no files.html, and no versions were found. "
            f"Set --base-url to the folder of the docs' index page. {READ_A_CHECKOUT}"
        )
    name, failure = next(iter(no_build.failures.items()))
    if failure.fault is Fault.LEFT_SITE:
        return (
            f"Asked for {name}, {failure.cause}, outside the base URL. If the docs have "
            f"moved there, pass that as --base-url; if it is a login page, {_SET_CREDENTIALS}."
        )
    if failure.fault is Fault.DENIED:
        return f"Access is denied ({failure.cause}). If the URL is right, {_SET_CREDENTIALS}."
    if no_build.is_catch_all:
        return (
            f"The server answers every name with status 200 ({failure.cause}), so it is a "
            f"catch-all or login page. Check the URL; if it is private, {_SET_CREDENTIALS}."
        )
    return f"{name} is unusable: {failure.cause}. Check that the URL leads to Doxygen's output."
