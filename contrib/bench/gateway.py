#!/usr/bin/env python3.15
"""How much later a role gets the first byte of a streamed reply than a direct client does.

The folder that holds git-agent must be first on PATH.
"""

import json
import shutil
import statistics
from pathlib import Path

from loopback import run_role, scratch_repository, server
from workbench import output

ROLES = 9
CALLS = 50
KIBIBYTES = 1, 32, 256
MANIFEST = {
    "roles": {"executor": {"run": "sh measure.sh >result", "model": "scripted"}}
}


def added(role: list[str], direct: list[str], key: str) -> float:
    ours, theirs = ([float(json.loads(line)[key]) for line in lines] for lines in (role, direct))
    return statistics.median(ours) - statistics.median(theirs)


def main() -> None:
    with scratch_repository() as repo:
        shutil.copy(Path(__file__).with_name("first_byte.py"), repo)
        (repo / ".git-agent.yml").write_text(json.dumps(MANIFEST))
        (repo.parent / "script.json").write_text('[{"text": "hello", "repeat": true}]')
        with server("model-server.py", repo.parent) as host:
            for size in KIBIBYTES:
                client = f"python3.15 first_byte.py {CALLS} {size}"
                (repo / "measure.sh").write_text(f"{client} $ANTHROPIC_BASE_URL\n")
                url = f"http://{host}"
                direct, role = [], []
                for _ in range(ROLES):
                    direct.append(output(repo, *client.split(), url))
                    role.append(run_role(repo, "--trust", "--provider", "anthropic", "--llm-url", url))
                print(
                    f"{size} KiB request: {added(role, direct, 'median'):.2f} ms added; "
                    f"to a role's first call, {added(role, direct, 'first'):.1f} ms"
                )


if __name__ == "__main__":
    main()
