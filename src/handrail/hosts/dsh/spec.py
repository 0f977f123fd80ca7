"""What the rest of Handrail knows of DSH."""

from handrail.settings import HostSpec

_IN_PROFILE = (
    "package.json", "cordis.patch.yml", "cordis.yml", "pnpm-workspace.yaml", "pnpm-lock.yaml", "node_modules",
)  # fmt: skip
_NPM_PREFIXES = ("~/AppData/Roaming/npm", "/usr/lib", "/usr/local/lib", "/opt/homebrew/lib", "~/.local/lib")

SPEC = HostSpec(
    name="dsh",
    title="DSH",
    package=__package__,
    preset="strict",
    parts=("install", "repair", "program", "rows", "tools", "commands", "status"),
    home="~/.dsh",
    home_variable="DSH_HOME",
    owns_home_setting=True,
    startup_files=(
        "cordis.patch.yml",
        "settings.yaml",
        "profiles/node_modules",
        *(f"profiles/*/{name}" for name in _IN_PROFILE),
        *(f"{prefix}/node_modules/@deepseek-ai/dsh" for prefix in _NPM_PREFIXES),
        "/**/*-packages/deepseek_harness_runtime",
    ),
    credentials=(".credentials.yaml", ".env"),
    never_copied=("settings.yaml",),  # DSH 0.1 keeps API keys there
    busy_files=("sessions", "storages", "logs", "cache", "profiles/*/cordis.yml"),
    plugin_folders=("profiles",),
    confirms_home=True,
    packages=r"dsh-safety|dsh-change-budget|@deepseek-ai/dsh|deepseek[-_]harness[\w-]*",
    hook_files=("cordis.patch.yml", "profiles/node_modules/dsh-handrail/*"),
    switch_files=("profiles/*/package.json", "profiles/*/cordis.patch.yml"),
    program="dsh",
    commands=("check", "snapshot", "snapshots", "restore", "recover", "import"),
    alias="dsh-safety",
    startup_advice="DSH may not start afterwards: take a snapshot with safety_snapshot.",
)
