"""What the rest of Handrail knows of OpenCode."""

from handrail.settings import HostSpec

_CODE = ("plugin", "plugins", "tool", "tools")  # it runs what these folders hold
_SETTINGS = ("opencode.json", "opencode.jsonc")
_DATA = "~/.local/share/opencode"

SPEC = HostSpec(
    name="opencode",
    title="OpenCode",
    package=__package__,
    parts=("events", "install"),
    home="~/.config/opencode",
    home_variable="XDG_CONFIG_HOME",
    home_below_variable="opencode",
    guard_files=(*_CODE, *_SETTINGS, "config.json", "/etc/opencode"),
    project_guard_files=(*_SETTINGS, *(f".opencode/{name}" for name in (*_CODE, *_SETTINGS))),
    own_files=(f"{_DATA}/plans",),
    credentials=(f"{_DATA}/auth.json", f"{_DATA}/mcp-auth.json"),
    hook_files=("plugins/handrail.js",),
    program="opencode",
    valued_options="-m -s --model --session --agent --prompt",
    options_without_hooks="--pure=(?!false)",
    variables_without_hooks=("OPENCODE_PURE",),
)
