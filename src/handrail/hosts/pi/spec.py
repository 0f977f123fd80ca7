"""What the rest of Handrail knows of pi."""

from handrail.settings import HostSpec

SPEC = HostSpec(
    name="pi",
    title="pi",
    package=__package__,
    parts=("events", "install"),
    home="~/.pi/agent",
    home_variable="PI_CODING_AGENT_DIR",
    guard_files=("extensions", "settings.json", "mcp.json", "trust.json"),
    project_guard_files=(".pi/extensions", ".pi/settings.json", ".pi/mcp.json"),
    off_switches=r"handrail\.js",
    credentials=("auth.json", "mcp-auth.json"),
    never_copied=("models.json",),
    hook_files=("extensions/handrail.js",),
    switch_files=("settings.json",),
    project_switch_files=(".pi/settings.json",),
    program="pi",
    valued_options="-n --model --provider --mode",
    options_without_hooks="--no-extensions=|-n=e$",  # `-ne` is one option
)
