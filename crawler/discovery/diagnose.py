"""Words for why no Doxygen build was found."""

from collections.abc import Sequence

from crawler.discovery.found import NoBuild
from crawler.errors import suggestion
from crawler.fetch.outcomes import Fault
from crawler.model.site import Site, folder_of_link
from crawler.model.versions import ROOT_VERSION, version_folder
from crawler.text import some_of

READ_A_CHECKOUT = "To read a checkout of its sources instead, run: crawl path/to/checkout"
_CREDENTIALS = "set CRAWL_TOKEN, or CRAWL_USERNAME and CRAWL_PASSWORD, or add the host to netrc"


def obstacle(site: Site, missed: NoBuild) -> str | None:
    """What kept us from looking, if anything did."""
    for name, failure in missed.failures.items():
        where = site.url_of(name)
        if failure is missed.outage:
            advice = "" if failure.fault is Fault.LIMIT else " Try again later."
            return f"Cannot get {where}: {failure.cause}.{advice}"
        if missed.outage:
            continue
        if failure.fault is Fault.ROBOTS:
            return (
                f"The site's robots.txt forbids fetching {where}. "
                "Ask its owner to allow it, or crawl a local copy of the site."
            )
        if failure.needs_login:
            return f"{where} needs a login ({failure.cause}). For private docs, {_CREDENTIALS}."
        if failure.location and failure.location.endswith(f"/{name}"):
            new_home = failure.location.removesuffix(name)
            return (
                f"The site has moved to {new_home}. To crawl it there, pass --base-url {new_home}"
            )
    return None


def no_build(site: Site, version: str, missed: NoBuild, versions: Sequence[str]) -> str:
    where = site.address if version == ROOT_VERSION else site.url_of(version_folder(version))
    others = [name for name in versions if name not in (ROOT_VERSION, version)]
    found = f"Versions found: {some_of(others[::-1], 30)}."
    if missed.made_with and not (others and (version == ROOT_VERSION or not missed.front_end)):
        elsewhere = f" {_leads_outside(missed)}" if missed.leads_outside else ""
        return (
            f"{where} was made with {missed.made_with}, and holds no include graphs or source "
            f"listings.{elsewhere} If the library has pages by Doxygen too, give their URL. "
            + READ_A_CHECKOUT
            + (f" {found}" if others else "")
        )
    is_build = missed.landing and missed.landing.generator and not missed.leads_to
    if is_build and not missed.failures and (version != ROOT_VERSION or not others):
        return (
            f"{where} is a Doxygen build without a file list, and no source listing was found "
            "through its pages. If you have its maps in a folder, `crawl parse` reads them. "
            + READ_A_CHECKOUT
        )
    if missed.odd_page and missed.odd_page.fault is Fault.CUT_SHORT:
        name = next(name for name, failure in missed.failures.items() if failure is missed.odd_page)
        return f"{site.url_of(name)} is unusable: {missed.odd_page.cause}. Try again later."
    if version == ROOT_VERSION and others:
        moved = f" {_leads_outside(missed)}" if missed.leads_outside else ""
        return f"{where} is not itself a Doxygen build. {found} Pick one with --version.{moved}"
    if others and not missed.leads_outside:
        guess = did_you_mean(version, others)
        return f"There is no version {version} at {site.address}.{guess} {found}"
    if version != ROOT_VERSION and ROOT_VERSION in versions:
        return (
            f"There is no version {version} at {site.address}, which is itself one Doxygen "
            "build. Leave out --version."
        )
    return f"No Doxygen build was found at {where}. {_likely_cause(missed)}"


def spellings_of(version: str) -> list[str]:
    """Other ways to write a version's name, worth trying before giving up."""
    bare = version.lstrip("vV")
    return [bare, f"v{bare}", f"{bare}.0", bare.removesuffix(".0"), version.lower()]


def did_you_mean(version: str, versions: Sequence[str]) -> str:
    """A sentence to append to an error, if one of `versions` is near."""
    spellings = spellings_of(version)
    twin = next((name for name in versions if name.rpartition("/")[2] in spellings), None)
    return f" Did you mean {twin}?" if twin else suggestion(version, versions)


def _leads_outside(missed: NoBuild) -> str:
    target = folder_of_link((missed.leads_outside or "").partition("?")[0])
    return f"Its index page leads to {target}, outside the base URL; to go there, pass --base-url."


def _likely_cause(missed: NoBuild) -> str:
    if missed.leads_outside:
        return _leads_outside(missed)
    for name, failure in missed.failures.items():
        if failure.fault is Fault.LEFT_SITE:
            return (
                f"Asked for {name}, {failure.cause}, outside the base URL. If the docs have "
                f"moved there, pass that as --base-url; if it is a login page, {_CREDENTIALS}."
            )
        if failure.fault is Fault.DENIED:
            return f"Access is denied ({failure.cause}). If the URL is right, {_CREDENTIALS}."
        if missed.is_catch_all:
            return (
                f"The server answers every name with status 200 ({failure.cause}), so it is a "
                f"catch-all or login page. Check the URL; if it is private, {_CREDENTIALS}."
            )
        return f"{name} is unusable: {failure.cause}. Check that the URL leads to Doxygen's output."
    return (
        "It has no files.html, and no versions were found. "
        f"Set --base-url to the folder of the docs' index page. {READ_A_CHECKOUT}"
    )
