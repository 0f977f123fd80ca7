"""What is secret: the tokens in a text, and the files whose content no agent is shown."""

from __future__ import annotations

import os
import re

HIDDEN = "[redacted]"

_VALUE = r"""(?:"[^"\n]*"|'[^'\n]*'|[^\s"';&|]+)"""
_SECRET_WORD = r"(?:token|secret|passw(?:or)?d|passphrase|api[_-]?key|access[_-]?key|private[_-]?key|credentials?)"
# The first group of each is kept, and the rest of the match is hidden.
_TOKENS = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        r"()-----BEGIN [A-Z ]{0,30}PRIVATE KEY-----[^-]*(?:-----END [A-Z ]{0,30}PRIVATE KEY-----)?",
        r"(\b(?:authorization|cookie)[\"']?: ?[\"']?(?:(?:bearer|basic|token) )?)[^\s\"']+",
        r"(\bbearer )[\w.~+/=-]{8,}",
        r"(://[^\s/:@]{0,200}:)[^\s/@]+(?=@)",
        rf"({_SECRET_WORD}(?:_\w{{1,30}})?[\"']?(?:=|: ?)){_VALUE}",
        rf"(--[\w-]{{0,30}}{_SECRET_WORD} ){_VALUE}",
        r"(\bcurl\b[^\n|;]{0,500}? (?:-u|--user) ?[\"']?[^\s:]{1,100}:)[^\s\"']+",
        r"(\b(?:mysql|mysqldump|mariadb)\b[^\n|;]{0,500}? -(?-i:p))\S+",
        r"()\b(?-i:(?:sk|pk|rk)[-_][\w-]{20,}|gh[pousr]_\w{20,}|github_pat_\w{20,}|glpat-[\w-]{20,}|npm_\w{30,})",
        r"()\b(?-i:xox[a-z]-[\w-]{10,}|A[KS]IA[A-Z0-9]{16}|AIza[\w-]{30,}|hf_\w{30,}|pypi-[\w-]{30,})",
        r"()\b(?-i:eyJ[\w-]{10,}\.[\w-]{10,}\.[\w-]+)",
    )
]
_SECRET_NAME = re.compile(r"\.env.*|.*\.env|id_(rsa|dsa|ecdsa|ed25519)(_sk)?|.*\.(pem|key|p12|pfx|jks|keystore|ppk)")
_PRIVATE_KEY = re.compile(rb"-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY|---- BEGIN SSH2 ENCRYPTED PRIVATE KEY")


def redacted(text: str) -> str:
    """Hide the passwords and tokens in a command, a prompt or a message, as far as their look gives them away."""
    for pattern in _TOKENS:
        text = pattern.sub(rf"\1{HIDDEN}", text)
    return text


def has_secret_name(path: str) -> bool:
    return bool(_SECRET_NAME.fullmatch(os.path.basename(path).lower()))


def holds_private_key(content: bytes) -> bool:
    # One pattern for all of these would be many times slower, and all of a home folder goes through here.
    return bool(_PRIVATE_KEY.search(content)) or b"PuTTY-User-Key-File-" in content or b"AGE-SECRET-KEY-1" in content
