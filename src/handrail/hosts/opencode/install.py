"""OpenCode: the shim in `~/.config/opencode/plugins/`. No setting turns a plugin off."""

from handrail.hosts.opencode.spec import SPEC
from handrail.hosts.shims.installer import ShimInstaller

INSTALLER = ShimInstaller(spec=SPEC)
