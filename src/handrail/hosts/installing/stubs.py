"""The file that makes a host accept `/handrail`. The prompt hook answers the command, and no model sees it."""

from __future__ import annotations

import re

from handrail.hosts.installing.file_edits import FileEdit

DESCRIPTION = "What the agent changed, and what is saved: status, log, diff, find"
# The model reads this only if the hook did not run. Some hosts show it to the person either way.
UNANSWERED = "(For a model that is sent this: Handrail's hook did not run, so tell the user to run handrail doctor.)"

_TYPED = re.compile(rf"\s*([/$]handrail)(?:[ \t]+(.*))?\s*(?:{re.escape(UNANSWERED)}\s*)?")


def typed(prompt: str) -> tuple[str, str] | None:
    """Return the command and its words, if that is all that a prompt is. Some hosts keep `/` to themselves."""
    return (found[1], found[2] or "") if (found := _TYPED.fullmatch(prompt)) else None


def markdown(path: str, arguments: str = "$ARGUMENTS", *, is_skill: bool = False) -> FileEdit:
    """`arguments` is what the host replaces with the command's words."""
    fields = [
        *(["name: handrail"] if is_skill else []),
        f'description: "{DESCRIPTION}"',
        'argument-hint: "[status | log | diff | find]"',
        "disable-model-invocation: true",
    ]
    return _edit(path, "\n".join(["---", *fields, "---", f"/handrail {arguments}", "", UNANSWERED, ""]))


def toml(path: str) -> FileEdit:
    return _edit(path, f'description = "{DESCRIPTION}"\nprompt = """\n/handrail {{{{args}}}}\n\n{UNANSWERED}"""\n')


def _edit(path: str, stub: str) -> FileEdit:
    """A command of the person's own by that name stays."""
    return FileEdit(
        path,
        lambda text: stub if not text or UNANSWERED in text else text,
        lambda text: "" if UNANSWERED in text else text,
    )
