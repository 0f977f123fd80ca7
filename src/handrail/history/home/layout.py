"""What is usually where in a home folder. Paths are relative to it, with slashes; `*` is any part of one name."""

from __future__ import annotations

import re

CACHE = "it is a cache"
TOOLS = "it is a toolchain or a package store, which can be installed again"
PROFILE = "it is a browser's or a mail program's profile"
BUSY = "it is a program's busy state"

LEFT_OUT = {
    CACHE: (
        ".cache", ".ccache", ".thumbnails", ".nv", ".Trash", ".local/share/Trash", "Library/Caches",
        "AppData/Local/Temp", "AppData/Local/Packages", "AppData/Local/Microsoft", "AppData/LocalLow",
    ),
    TOOLS: (
        ".npm", ".npm-global", ".nvm", ".fnm", ".volta", ".yarn", ".pnpm-store", ".node-gyp", ".bun", ".deno",
        ".rustup", ".cargo/registry", ".cargo/git", ".cargo/bin", "go/pkg", "go/bin", "sdk/go*",
        ".pyenv", ".virtualenvs", ".conda", "anaconda*/pkgs", "micromamba", ".pixi", ".rye",
        ".local/lib", ".local/pipx",
        ".rbenv", ".rvm", ".gem/ruby", ".gem/specs", ".m2/repository", ".m2/wrapper", ".gradle", ".ivy2", ".sdkman",
        ".jdks", ".konan", ".android/avd", "Android/Sdk", ".nuget/packages", ".dotnet", ".pub-cache", ".ghcup",
        ".cabal/packages", ".cabal/store", ".stack", ".opam", ".elan", ".julia/packages", ".julia/artifacts",
        ".julia/compiled", ".hex/packages", ".cpan", ".cpanm", ".cocoapods", ".conan", ".conan2", ".platformio",
        ".espressif", ".asdf", ".linuxbrew", ".terraform.d/plugins", ".pulumi/plugins", ".vagrant.d/boxes",
        ".vscode*/extensions", ".vscode-server*", ".windsurf/extensions",
        ".emacs.d/elpa", ".emacs.d/straight", ".vim/plugged", ".local/share/nvim/lazy", ".local/share/nvim/mason",
        ".local/share/pnpm", ".local/share/uv", ".local/share/pipx", ".local/share/virtualenvs", ".local/share/mise",
        ".local/share/fnm", ".local/share/gem", ".local/share/flatpak", ".local/share/containers",
        ".local/share/docker", ".local/share/Steam", ".local/share/JetBrains", ".steam", ".ollama/models",
        ".lmstudio/models", ".docker/desktop", ".docker/buildx", ".colima", ".lima", ".orbstack", ".minikube",
        "VirtualBox VMs", "scoop", "Applications/*.app", "AppData/Local/Programs", "AppData/Local/pnpm",
        "AppData/Local/uv", "AppData/Local/Docker", "AppData/Local/Android", "AppData/Local/JetBrains",
        "AppData/Roaming/npm", "Library/Application Support/Steam", "Library/Application Support/MobileSync",
    ),
    PROFILE: (
        ".mozilla", ".librewolf", ".thunderbird", ".config/mozilla", ".config/google-chrome*", ".config/chromium",
        ".config/BraveSoftware", ".config/microsoft-edge*", ".config/vivaldi", ".config/opera",
        ".local/share/evolution", ".local/share/epiphany", ".local/share/qutebrowser", ".local/share/akonadi",
        "Library/Application Support/Google", "Library/Application Support/Firefox", "AppData/Local/Google",
        "AppData/*/Mozilla", "AppData/*/Thunderbird",
    ),
    BUSY: (
        ".*history", ".*_history.*", ".lesshst", ".viminfo", ".wget-hsts", ".zcompdump*", ".*_sessions",
        ".xsession-errors*", ".Xauthority", ".ICEauthority", ".sudo_as_admin_successful", ".dbus", ".config/pulse",
        ".local/state/handrail", ".local/state/*/sessions", ".local/state/*/swap", ".local/state/*/shada",
        ".local/share/recently-used.xbel", ".local/share/gvfs-metadata", ".local/share/tracker*",
        ".local/share/baloo", ".local/share/zoxide", ".local/share/fish/fish_history", ".dropbox*", "NTUSER.*",
        "ntuser.*", "Pictures/*.photoslibrary", "Music/Music", "Movies/TV", "Library/Application Support/com.apple.*",
        "Library/Preferences/com.apple.*", "AppData/Roaming/Microsoft/Windows",
    ),
}  # fmt: skip

# A folder that holds all of these names is left out, wherever it is.
MARKERS = {
    frozenset({"pyvenv.cfg"}): TOOLS,
    frozenset({"conda-meta"}): TOOLS,
    frozenset({"Local State", "Default"}): PROFILE,
    frozenset({"prefs.js", "times.json"}): PROFILE,
    frozenset({"cur", "new", "tmp"}): PROFILE,
    frozenset({"PG_VERSION", "postmaster.opts"}): BUSY,  # a server's files are of no use one by one
    frozenset({"handrail.db"}): BUSY,
    frozenset({"ibdata1", "mysql"}): BUSY,
}
CACHE_TAG, CACHE_SIGNATURE = "CACHEDIR.TAG", b"Signature: 8a477f597d28d172789f06886806bc55"

# All the rest of macOS's own folder is the system's, and reading it makes macOS ask for further permissions.
IN_LIBRARY = frozenset({
    "Application Support", "CloudStorage", "Fonts", "Keychains", "LaunchAgents", "Mobile Documents", "Preferences",
    "Scripts", "Services",
})  # fmt: skip

# Each folder in these belongs to one program, as does each other hidden folder at the top.
APPLICATION_FOLDERS = (
    ".config", ".local/share", ".local/state", ".local", ".var/app", "snap", "Library/Application Support",
    "Library/Preferences", "AppData/Local", "AppData/Roaming",
)  # fmt: skip
SETTINGS_FOLDERS = (
    ".config", ".local/bin", "bin", ".agents", ".dotfiles", "dotfiles", ".vim", ".emacs.d", ".zsh*", ".bash*",
    ".oh-my-zsh/custom", "Library/LaunchAgents", "Documents/*PowerShell",
)  # fmt: skip

# These count only in a program's own folder: a person may well keep `logs` among their documents.
CACHE_NAME = re.compile(
    r"(?i:(.*[ ._-])?caches?|cache[2d]|tmp|temp|logs?|crashpad|crash reports)|.*[a-z]Cache|GPUCache|Cache[dS].*"
    r"|blob_storage|IndexedDB|(Local|Session) Storage|Service Worker|WebStorage|Partitions|Network|workspaceStorage"
)
BUSY_NAME = re.compile(r".*\.(log(\.\w+)?|lock|pid|tmp|swp)|LOCK|LOG(\.old)?|Singleton\w+|Cookies(-journal)?")
SECRET_NAME = re.compile(r"(?i)(.*[._-])?(credentials?|secrets?|tokens?|auth|passwords?|api[_-]?keys?)(\.\w+)?")
SETTINGS_NAME = re.compile(
    r"(?i).*(rc|\.(conf|cfg|toml|ya?ml|lua|vim|el|fish|z?sh|bash|ps1|md|py|service))|(config|settings|keybindings)(\.\w+)?"
)
