"""A file's includes by its page's include list, which overrules the maps."""

from crawler.aggregate.evidence import UNLISTED, Evidence
from crawler.aggregate.file_includes import FileIncludes
from crawler.aggregate.resolve import Resolution, Resolver
from crawler.cpp.directives import Form
from crawler.doxygen.page import FilePage, IncludeLine
from crawler.model.external_kinds import Spelling
from crawler.model.reasons import Reason


def _is_partition(line: IncludeLine) -> bool:
    """Doxygen links the import of a partition to its module's primary interface."""
    return line.is_import and not line.is_quoted and ":" in line.spelled


def verdict_by_page(
    file: int, page: FilePage, drawn: set[int], evidence: Evidence, resolver: Resolver
) -> FileIncludes:
    """`drawn` holds what the maps prove of the file. Only they link to source-only files."""
    verdict = FileIncludes()
    verdict.on_page = {}
    for line in page.lines:
        linked = evidence.file_of[line.target]
        if _is_partition(line):
            # Having linked all partitions to one file, Doxygen lists only one of them.
            verdict.doubt(Reason.MODULES)
            resolution = resolver.resolve(file, line.spelled, Form.MODULE)
            if not resolution.files:
                continue
        elif linked is not None and linked != UNLISTED:
            resolution = Resolution((linked,), is_certain=True)
        else:
            resolution = _unlinked(file, line, drawn, evidence, resolver)
        verdict.on_page[line.spelled] = resolution
        if resolution.files == (file,):
            verdict.includes_itself = True
        else:
            verdict.add(Spelling(line.spelled, line.is_quoted), resolution)
    if verdict.possible:
        verdict.doubt(Reason.UNLINKED)
    return verdict


def _unlinked(
    file: int, line: IncludeLine, drawn: set[int], evidence: Evidence, resolver: Resolver
) -> Resolution:
    files = evidence.file_list.files
    namesakes = evidence.files_named.get(line.spelled.replace("\\", "/").rpartition("/")[2], ())
    if line.is_import and not namesakes:
        return resolver.resolve(file, line.spelled, Form.MODULE)
    resolution = resolver.resolve(
        file, line.spelled, Form.QUOTES if line.is_quoted else Form.BRACKETS
    )
    if line.is_documented:
        paged = [other for other in resolution.files or namesakes if files[other].page]
        if len(paged) > 1 and len(drawn.intersection(paged)) == 1:
            paged = list(drawn.intersection(paged))
        return Resolution(tuple(paged), is_certain=len(paged) == 1)
    if len(resolution.files) == 1 and files[resolution.files[0]].page:
        return Resolution()  # Doxygen would have linked it, so it found another file of that name.
    if resolution.is_certain:
        return resolution
    shown = [other for other in resolution.files if other in drawn and not files[other].page]
    return Resolution((shown[0],), is_certain=True) if len(shown) == 1 else resolution
