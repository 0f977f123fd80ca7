"""The section of the model's prompt that tells it how things stand."""

from __future__ import annotations

from handrail.settings import Settings

_FOLDERS = {
    "strict": "Remove folders only with safe_delete. A recursive delete from a shell or code is always refused.",
    "cooperative": "Remove folders with safe_delete. A recursive delete from a shell or code needs approval.",
    "undoable": "Deletes in the workspace are saved first, and allowed. safe_delete moves things to a trash instead.",
}
_SPENT = {
    "balanced": "Past that, the user is asked once whether to go on.",
    "strict": "When it is used up, stop and tell the user what remains to be done.",
}


def guidance(settings: Settings) -> str:
    careful = (
        "- Before an important change, preview it, explain the target, the reason, the consequence and the "
        "alternative, and wait for consent."
    )
    return "\n".join([
        "Handrail guards the user's files. These rules are enforced on every tool call.",
        f"- One turn may change {settings.max_files_per_turn} files, in {settings.max_mutations_per_turn} edits and "
        f"{settings.max_payload_bytes_per_turn} bytes of new text. safety_status shows what is left. "
        f"{_SPENT[settings.preset]}",
        "- Protected, so that writing or deleting needs the user's approval: credentials, the agents' own settings, "
        "Handrail itself, and git's own data except through git.",
        "- Deleting or moving what you did not make outside the workspace and temporary folders needs the user's "
        "approval. So does discarding uncommitted work that is not your own, and destroying what is not a file, such "
        "as a database on a server.",
        f"- {_FOLDERS[settings.mode]}",
        *([careful] if settings.preset == "strict" else []),
        "- When the user has lost a file or some text, do not retype it from memory: find it with safety_history, and "
        "propose its return with safety_bring_back. The user confirms.",
        "- When a call is refused, try no other tool, path or encoding. Pass on the request id from the refusal, or "
        "get one with safety_ask, and wait. You cannot grant approval yourself.",
    ])  # fmt: skip
