"""What the rest of Handrail knows of Gemini CLI."""

from handrail.settings import HostSpec

SPEC = HostSpec(
    name="gemini",
    title="Gemini CLI",
    package=__package__,
    parts=("events", "install"),
    home="~/.gemini",
    home_variable="GEMINI_CLI_HOME",
    home_below_variable=".gemini",
    guard_files=("settings.json", "trustedFolders.json", "extensions/*/hooks/hooks.json", "/etc/gemini-cli"),
    project_guard_files=(".gemini/settings.json", ".gemini/.env"),
    own_files=("tmp/*/plans", "tmp/*/*/plans", "tmp/*/memory"),
    busy_files=("tmp/*/*", "history", "state.json", "projects.json*"),
    off_switches="hooksConfig|HANDRAIL_|handrail",
    credentials=(
        ".env",
        "oauth_creds.json",
        "mcp-oauth-tokens.json",
        "a2a-oauth-tokens.json",
        "gemini-credentials.json",
    ),
    hook_variables=("GEMINI_PROJECT_DIR", "GEMINI_CWD", "GEMINI_PLANS_DIR", "GEMINI_SESSION_ID"),
    hook_files=("settings.json",),
    project_switch_files=(".gemini/settings.json",),
    program="gemini",
    valued_options="-p -m --prompt --model --scope",
)
