"""What the rest of Handrail knows of GitHub Copilot CLI."""

from handrail.settings import HostSpec

_PROJECT_SETTINGS = (".github/copilot/settings.json", ".github/copilot/settings.local.json")

SPEC = HostSpec(
    name="copilot",
    title="Copilot CLI",
    package=__package__,
    parts=("events", "install", "repair"),
    home="~/.copilot",
    home_variable="COPILOT_HOME",
    guard_files=(
        "hooks",
        "settings.json",
        "config.json",
        "mcp-config.json",
        "permissions-config.json",
        "skills/handrail",
        "installed-plugins/**/hooks.json",
        "/etc/github-copilot",
    ),
    project_guard_files=_PROJECT_SETTINGS,
    credentials=("mcp-oauth-config", "mcp-secrets", "~/.config/github-copilot"),
    never_copied=("config.json",),  # without a keychain, the person's token is kept there
    own_files=("session-state/*/plan.md", "session-state/*/files", "session-state/*/research"),
    busy_files=("session-state/*/*", "session-store.db*", "logs", "pkg", "*.lock", "command-history-state*"),
    off_switches="disableAllHooks|disabledHooks|HANDRAIL_|handrail",
    hook_variables=("COPILOT_PROJECT_DIR", "COPILOT_HOOK_DIR"),
    hook_files=("hooks/handrail.json", "mcp-config.json"),
    switch_files=("settings.json",),
    project_switch_files=_PROJECT_SETTINGS,
    borrows_hooks=True,
    program="copilot",
    valued_options="-p -i -C --prompt --interactive --model --config-dir",
    options_without_hooks="--config-dir=",
)
