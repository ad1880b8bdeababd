"""What each kind of fault did, and the table of it."""

from collections.abc import Sequence
from dataclasses import dataclass, field


@dataclass
class Finding:
    fault: str
    wanted: int = 1
    times: int = 0  # how often it struck a run that had work left
    lost: int = 0
    doubled: int = 0
    torn: int = 0
    ocr_repeated: int = 0  # scans whose text the records already held
    verified: list[bool] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)

    @property
    def passed(self) -> bool:
        harm = self.lost or self.doubled or self.torn or self.ocr_repeated or self.problems
        return self.times >= self.wanted and not harm and set(self.verified) == {True}


def report(findings: Sequence[Finding]) -> str:
    rows = ["| Fault | Times | Lost | Doubled | Torn | OCR repeated | `verify --deep` |", "|---" * 7 + "|"]
    remarks = []
    for each in findings:
        verify = "FAILED" if False in each.verified else "clean" if each.verified else "not run"
        rows.append(
            f"| {each.fault} | {each.times} | {each.lost} | {each.doubled} | {each.torn} "
            f"| {each.ocr_repeated} | {verify} |"
        )
        remarks += [f"- {each.fault}: {note}" for note in each.notes]
        remarks += [f"- FAILED: {each.fault}: {problem}" for problem in each.problems]
        if each.times < each.wanted:
            remarks.append(f"- FAILED: {each.fault}: struck in mid-run {each.times} times of {each.wanted}.")
    return "\n".join([*rows, "", *remarks])
