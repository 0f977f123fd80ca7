"""What the rest of Handrail knows of Cursor."""

from handrail.settings import HostSpec

SPEC = HostSpec(
    name="cursor",
    title="Cursor",
    package=__package__,
    parts=("events", "install"),
    home="~/.cursor",
    home_variable="",
    guard_files=(
        "hooks.json",
        "hooks",
        "mcp.json",
        "permissions.json",
        "cli-config.json",
        "commands/handrail.md",
        "plugins/**/hooks/hooks.json",
        "/etc/cursor",
    ),
    project_guard_files=(".cursor/hooks.json", ".cursor/mcp.json"),
    credentials=("~/.config/cursor/auth.json", "auth.json", "projects/*/mcp-auth.json"),
    own_files=("plans",),
    busy_files=("chats", "projects", "extensions", "ai-tracking", "*.tmp", "~/.config/Cursor", "~/.cursor-server"),
    off_switches="HANDRAIL_|handrail",
    hook_variables=("CURSOR_PROJECT_DIR", "CURSOR_VERSION", "CURSOR_USER_EMAIL", "CURSOR_TRANSCRIPT_PATH"),
    hook_files=("hooks.json", "mcp.json"),
    borrows_hooks=True,
    program="cursor-agent",
    valued_options="--model --workspace",
)
