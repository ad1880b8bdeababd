"""Sums up a finished run in one outcome and a few counts."""

from docbarge.extract.summary import MAX_UNREAD, ExtractSummary
from docbarge.index.summary import IndexSummary
from docbarge.model.runs import OF_EXTRACTION, Run, RunOutcome


def finished_run(
    began: float,
    extracted: ExtractSummary | None,
    indexed: IndexSummary | None,
    after_ocr: IndexSummary | None = None,
    max_unread: float = MAX_UNREAD,
) -> Run:
    counts, is_clean, last = {}, True, after_ocr or indexed
    if extracted:
        counts = {name: getattr(extracted, name) for name in OF_EXTRACTION}
        counts |= {"held_back": extracted.held_back}
        is_clean = extracted.clean(max_unread)
    if last:
        passes = list(filter(None, (indexed, after_ocr)))
        counts |= {
            "records": last.records,
            "indexed": sum(one.sent + one.stragglers for one in passes),
            "deleted": sum(one.deleted + one.withdrawn for one in passes),
            "refused": last.refused,
            "missing": last.missing,
            "waiting": last.waiting,
            "held_back": counts.get("held_back", 0) + last.held_back,
        }
        is_clean = is_clean and last.clean() and not any(one.not_upgraded for one in passes)
    outcome = RunOutcome.CLEAN if is_clean else RunOutcome.NOT_CLEAN
    command = "ingest" if extracted and indexed else "extract" if extracted else "index"
    return Run.since(began, command, RunOutcome.UNFINISHED if counts.get("pending") else outcome, counts)
