"""What the rest of Handrail knows of Codex."""

from handrail.settings import HostSpec

SPEC = HostSpec(
    name="codex",
    title="Codex",
    package=__package__,
    parts=("events", "install", "repair"),
    home="~/.codex",
    home_variable="CODEX_HOME",
    guard_files=("config.toml", "*.config.toml", "hooks.json", "rules", "plugins/**/hooks/hooks.json", "/etc/codex"),
    project_guard_files=(".codex/config.toml", ".codex/*.config.toml", ".codex/hooks.json", ".codex/.env"),
    credentials=("auth.json", ".credentials.json", ".env"),
    own_files=("memories",),
    busy_files=(
        *("sessions", "archived_sessions", "shell_snapshots", "log", "tmp", ".tmp", "cache", "plugins/cache"),
        *("*.sqlite*", "*.jsonl", "*_cache.json", "version.json", "skills/.system", "packages", "*-locks"),
    ),
    off_switches="hooks|HANDRAIL_|handrail",
    hook_files=("hooks.json", "config.toml"),
    switch_files=("*.config.toml",),
    project_switch_files=(".codex/config.toml",),
    program="codex",
    valued_options="-c -m -C --config --disable --enable --model",
    options_without_hooks=(
        r"--disable=\w*hooks|--ignore-user-config=|(-c|--config)=(features\.\w*hooks\s*=\W*false|hooks\b)"
    ),
)
