"""A notice in words."""

from __future__ import annotations

from handrail.guard.notices import Notice
from handrail.wording import escaped


def notice_text(notice: Notice | None) -> str | None:
    return escaped("Handrail: " + " ".join(notice.sentences)) if notice else None
