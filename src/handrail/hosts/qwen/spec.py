"""What the rest of Handrail knows of Qwen Code."""

from handrail.settings import HostSpec

SPEC = HostSpec(
    name="qwen",
    title="Qwen Code",
    package=__package__,
    parts=("events", "install"),
    home="~/.qwen",
    home_variable="QWEN_HOME",
    guard_files=(
        "settings.json",
        "trustedFolders.json",
        "commands/handrail.md",
        "extensions/*/hooks/hooks.json",
        "/etc/qwen-code",
    ),
    project_guard_files=(".qwen/settings.json", ".qwen/.env"),
    credentials=(".env", "oauth_creds.json", "mcp-oauth-tokens*.json", "extension-secrets-*.json"),
    own_files=("plans", "memories", "projects/*/memory"),
    busy_files=("projects/*/*", "tmp", "debug", "todos", "file-history", "usage*", "ide"),
    off_switches="disableAllHooks|QWEN_CODE_(SIMPLE|SAFE_MODE)|HANDRAIL_|handrail",
    hook_variables=("QWEN_PROJECT_DIR",),
    hook_files=("settings.json",),
    project_switch_files=(".qwen/settings.json",),
    program="qwen",
    valued_options="-p -m --prompt --model --scope",
    options_without_hooks=r"--(bare|safe-mode)=",
    variables_without_hooks=("QWEN_CODE_SIMPLE", "QWEN_CODE_SAFE_MODE"),  # they do what those options do
)
