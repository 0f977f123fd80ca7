"""What DSH 0.2.1 ships. Its PyPI install holds all this inside one executable, so it cannot be read from the disk.

`shipped.json` lists its packages, and the rows that each bundle inserts. A test compares it with real DSH.
"""

from __future__ import annotations

import json
import re
from importlib import resources

SCOPE = "@deepseek-ai/"
BASE = SCOPE + "dsh-base"

_TABLE = json.loads(resources.files(__package__).joinpath("shipped.json").read_text("utf-8"))
PACKAGES = frozenset(_TABLE["packages"])
BUNDLES: dict[str, dict[str, str]] = _TABLE["bundles"]
# DSH removes these from a profile by itself.
RETIRED = (SCOPE + "dsh-experimental-schedule-bundle",)

# The profiles that DSH creates when they are first used, and their bundles.
TEMPLATES = {
    "acp": (BASE, SCOPE + "dsh-acp-app"),
    "headless": (BASE, SCOPE + "dsh-headless"),
    "sdk": (BASE, SCOPE + "dsh-sdk-app"),
    "sdk-minimal": (SCOPE + "dsh-sdk-minimal",),
    "web": (BASE, SCOPE + "dsh-web-app"),
}

# The rows without which a bundle's application does not start.
_AGENT = ("agent-loop", "agent", "session", "session-projection", "llm", "tools", "system-prompt")
_SDK = (*_AGENT, "sdk-app-startup", "working-directory")
NEEDS = {
    BASE: _AGENT,
    SCOPE + "dsh-acp-app": (*_AGENT, "acp-app-startup", "session-persistence-jsonl"),
    SCOPE + "dsh-headless": (*_AGENT, "headless-startup", "agent-default-model"),
    SCOPE + "dsh-sdk-app": (*_SDK, "fs-sandbox", "sandbox-policy"),
    SCOPE + "dsh-sdk-minimal": (*_SDK, "filesystem"),
    SCOPE + "dsh-web-app": (*_AGENT, "web-startup", "webserver", "credentials"),
}
# Needed rows that are one provider among several, each with a word that the names of such providers hold.
REPLACEABLE = {
    "credentials": "credentials",
    "filesystem": "fs",
    "fs-sandbox": "fs",
    "session-persistence-jsonl": "persistence",
}

# The variables that stop DSH when the home's `.env` sets them.
LAUNCH_ONLY = re.compile(
    r"(DSH|XDG|DYLD|BASH_FUNC)_\w*|DEEPSEEK_(SEARCH_)?BASE_URL|PATH|HOME|USERPROFILE|SHELL|(BASH_)?ENV|(SHELL|BASH)OPTS"
    r"|NODE_(OPTIONS|PATH|EXTRA_CA_CERTS|TLS_REJECT_UNAUTHORIZED)|LD_(PRELOAD|LIBRARY_PATH|AUDIT)|(PERL5|RUBY)(OPT|LIB)"
    r"|PYTHON(STARTUP|PATH|HOME)|(JAVA_TOOL|_JAVA|JDK_JAVA)_OPTIONS|SSH_ASKPASS|EDITOR|VISUAL|PAGER|BROWSER"
    r"|GIT_(SSH|SSH_COMMAND|EXTERNAL_DIFF|PAGER|EDITOR|ASKPASS|CONFIG_(GLOBAL|SYSTEM|COUNT))"
    r"|SSL_CERT_(FILE|DIR)|(REQUESTS|CURL)_CA_BUNDLE",
    re.IGNORECASE,
)
