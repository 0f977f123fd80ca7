"""Starting the sidecar as the bundle would, to see whether it answers."""

from __future__ import annotations

import json
import os
import subprocess
from collections.abc import Mapping, Sequence

from handrail.hosts.dsh import sidecar
from handrail.hosts.dsh.config.composition import row_config
from handrail.hosts.dsh.config.profiles import Profile
from handrail.hosts.dsh.rows import ROWS
from handrail.serve import spawn
from handrail.serve.pool import PATIENCE
from handrail.settings import Locations


def problems(profiles: Sequence[Profile], launch: Mapping[str, str], locations: Locations) -> list[str | None]:
    """Return, for each profile, None if the sidecar answers with that profile's settings, else the cause."""
    argv = spawn.command(sidecar.__name__, launch["python"], launch["packages"])
    env = {"HANDRAIL_STATE": launch["state"], **locations.env}
    lines = [f"{number} {json.dumps(_request(profile, env))}\n" for number, profile in enumerate(profiles)]
    try:
        done = subprocess.run(argv, input="".join(lines).encode(), env=env, capture_output=True, timeout=PATIENCE)
        answers = dict(line.partition(b" ")[::2] for line in done.stdout.splitlines())
        cause = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
    except (OSError, subprocess.TimeoutExpired) as error:
        answers, cause = {}, str(error)
    silent = {"error": f"the sidecar does not answer: {cause}. Run `handrail install dsh`"}
    replies = (json.loads(answers.get(b"%d" % number, "null")) or silent for number in range(len(profiles)))
    return [reply["error"].rstrip(".") + "." if "error" in reply else None for reply in replies]


def _request(profile: Profile, env: Mapping[str, str]) -> dict[str, object]:
    configs = {row: row_config(profile.layers, row) for row in ROWS}
    rows = {row: {"state": "mounted", "config": found[1] if found else {}} for row, found in configs.items()}
    dsh = {"pid": os.getpid(), "env": {**env, "DSH_PROFILE": profile.name or ""}, "rows": rows}
    return {"protocol": sidecar.PROTOCOL, "method": "guidance", "dsh": dsh}
