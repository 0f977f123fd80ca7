"""What the rest of Handrail knows of Claude Code."""

from handrail.settings import HostSpec

SPEC = HostSpec(
    name="claude-code",
    title="Claude Code",
    package=__package__,
    parts=("events", "install", "repair"),
    home="~/.claude",
    home_variable="CLAUDE_CONFIG_DIR",
    guard_files=(
        "settings.json",
        "settings.local.json",
        ".claude.json",
        "~/.claude.json",
        "commands",
        "plugins/**/hooks/hooks.json",
        "skills/*/hooks/hooks.json",
        "/etc/claude-code",
    ),
    project_guard_files=(".claude/settings.json", ".claude/settings.local.json", ".mcp.json"),
    credentials=(".credentials.json",),
    never_copied=(".claude.json", "~/.claude.json"),
    own_files=("plans", "projects/*/memory", "agent-memory"),
    busy_files=(
        *("projects/*/*", "backups", "cache", "debug", "downloads", "file-history", "history.jsonl", "ide", "local"),
        *("*-cache", "*-cache.json", "plugins/cache", "plugins/marketplaces", "session-env", "sessions", "statsig"),
        *("shell-snapshots", "tasks", "teams", "telemetry", "todos", ".last-*", ".claude.json*", "~/.claude.json*"),
        "~/.local/share/claude",
    ),
    off_switches="disableAllHooks|CLAUDE_CODE_(SIMPLE|SAFE_MODE|SHELL_PREFIX)|HANDRAIL_|handrail",
    hook_variables=("CLAUDE_PROJECT_DIR", "CLAUDE_ENV_FILE", "CLAUDE_PLUGIN_ROOT"),
    hook_files=("settings.json",),
    project_switch_files=(".claude/settings.json", ".claude/settings.local.json"),
    lends_hooks=True,
    program="claude",
    valued_options="-s --settings --setting-sources --scope --model",
    variables_without_hooks=("CLAUDE_CODE_SIMPLE", "CLAUDE_CODE_SAFE_MODE"),  # what `--bare` and `--safe-mode` set
    options_without_hooks=r"--(bare|safe-mode)=|--settings=.*disableAllHooks\W+true|--setting-sources=(?!.*user)",
)
