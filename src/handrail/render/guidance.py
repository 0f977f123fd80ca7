"""The section of the model's prompt that tells it how things stand."""

from __future__ import annotations

from handrail.settings import Settings

_FOLDERS = {
    "strict": "Remove folders only with safe_delete. A recursive delete from a shell or code is always refused.",
    "cooperative": "Remove folders with safe_delete. A recursive delete from a shell or code needs approval.",
    "undoable": "Prefer safe_delete for folders. A recursive delete in the workspace is saved first, and allowed.",
}


def guidance(settings: Settings) -> str:
    return "\n".join([
        "Handrail guards the user's files. These rules are enforced on every tool call.",
        f"- One turn may change {settings.max_files_per_turn} files, in {settings.max_mutations_per_turn} edits and "
        f"{settings.max_payload_bytes_per_turn} bytes of new text. safety_status shows what is left. When it is "
        "used up, stop and tell the user what remains to be done.",
        "- Protected, so that writing or deleting needs the user's approval: credentials, the agents' own settings, "
        "Handrail itself, and .git except through git.",
        "- Deleting or moving anything outside the workspace and temporary folders needs the user's approval, "
        "and so does discarding uncommitted work that is not your own.",
        f"- {_FOLDERS[settings.mode]}",
        "- Before an important change, preview it, explain the target, the reason, the consequence and the "
        "alternative, and wait for consent.",
        "- When a call is refused, try no other tool, path or encoding. Pass on the request id from the refusal, or "
        "get one with safety_ask, and wait. You cannot grant approval yourself.",
    ])  # fmt: skip
