"""The result of a check, as text for a person or a model and as data for a program."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any

from handrail.hosts.dsh.config.files import relative_name
from handrail.hosts.dsh.config.findings import Fault, Grade, Position
from handrail.wording import counted, escaped

ADVICE = "Fix this before you restart DSH. `handrail recover` shows a way back, and `handrail snapshots` the others."
_OUTCOMES = {
    Grade.FATAL: "DSH will not start",
    Grade.DEGRADED: "DSH starts without a plugin or with garbled values",
    Grade.HARMLESS: "Harmless",
}


@dataclass(frozen=True, slots=True)
class CheckReport:
    home: str
    files: tuple[str, ...]  # all that were read
    findings: tuple[Fault, ...]

    def adding(self, findings: Iterable[Fault]) -> CheckReport:
        """Return a report with these findings too: each once, and the worst first."""
        found = dict.fromkeys([*self.findings, *findings])
        return replace(self, findings=tuple(sorted(found, key=lambda finding: list(Grade).index(finding.grade))))

    @property
    def grade(self) -> Grade:
        return self.findings[0].grade if self.findings else Grade.HARMLESS

    @property
    def passed(self) -> bool:
        return self.grade is Grade.HARMLESS

    @property
    def failures(self) -> list[Fault]:
        return [finding for finding in self.findings if finding.fails]

    def lines(self, *, sound_files: bool = False) -> Iterator[str]:
        yield f"safety_check: {'PASS' if self.passed else 'FAIL'}"
        for finding in self.findings:
            yield self._headline(finding)
            yield f"  {_OUTCOMES[finding.grade]}. Fix: {finding.fix}"
        if sound_files:
            faulty = {place.file for finding in self.failures for place in (finding.place, *finding.others)}
            yield from (f"[ok] {relative_name(self.home, file)}" for file in self.files if file not in faulty)
        yield f"{counted(len(self.files), 'file')} checked in {self.home}"

    def text(self) -> str:
        advice = "Nothing in these files stops DSH from restarting." if self.passed else ADVICE
        return "\n".join(map(escaped, [*self.lines(sound_files=True), advice]))

    def data(self) -> dict[str, Any]:
        findings = [
            {
                "grade": finding.grade,
                "check": finding.check,
                "file": relative_name(self.home, finding.place.file),
                "line": finding.place.line,
                "cause": finding.cause,
                "mend": finding.fix,
                "row": finding.row,
                "also": [self._name(place) for place in finding.others],
            }
            for finding in self.findings
        ]
        files = [relative_name(self.home, file) for file in self.files]
        verdict = {"passed": self.passed, "grade": self.grade}
        return {**verdict, "home": self.home, "files": files, "findings": findings}

    def _headline(self, finding: Fault) -> str:
        if finding.check == "duplicate":
            places = ", ".join(map(self._name, (*finding.others, finding.place)))
            return f"DUPLICATE ROW ID: {finding.row} in {places}: {finding.cause}"
        mark = "FAIL" if finding.fails else "note"
        return f"[{mark}] {self._name(finding.place)} ({finding.check}): {finding.cause}"

    def _name(self, place: Position) -> str:
        return str(place._replace(file=relative_name(self.home, place.file)))
