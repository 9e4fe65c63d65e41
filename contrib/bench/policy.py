#!/usr/bin/env python3.15
"""Time `git agent policy` on 100,000 actions against 1,000 rules.

usage: contrib/bench/policy.py [ACTIONS [RULES]]

The figure is the median of three whole commands, from reading both files to
printing the last finding. It uses the git-agent on PATH.
"""

import json
import random
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

NOUNS = "auth billing cache deploy event feed graph index job ledger mail order queue user"
PARTS = "api core db http model store sync util view worker"
NAMES = [f"{noun}-{part}" for noun in NOUNS.split() for part in PARTS.split()]
TOPS = ["src", "lib", "services", "packages", "tests", "docs", "infra"]
SUFFIXES = ["c", "h", "py", "ts", "go", "rs", "md", "json", "yml", "sql", "pem", "lock"]
PROGRAMS = ["git", "npm", "cargo", "make", "kubectl", "docker", "terraform", "aws", "pytest"]
VERBS = ["run", "test", "build", "push", "apply", "delete", "install", "status", "log"]
DOMAINS = ["example.com", "example.org", "example.net", "internal.test"]

pick = random.Random(1).choice


def path_pattern() -> str:
    top, name, suffix = pick(TOPS), pick(NAMES), pick(SUFFIXES)
    return pick(
        [
            f"{top}/{name}/**",
            f"{top}/*/{name}.{suffix}",
            f"**/{name}/*.{suffix}",
            f"**/{name}.{suffix}",
            f"{top}/**/{name}*",
            f"{top}/**.{suffix}",
        ]
    )


def command_pattern() -> str:
    program, verb, name = pick(PROGRAMS), pick(VERBS), pick(NAMES)
    return pick([f"{program} {verb} {name}*", f"{program} * --{name}=**", f"**{verb} {name}**"])


def url_pattern() -> str:
    name, domain = pick(NAMES), pick(DOMAINS)
    return pick([f"https://{name}.{domain}/**", f"http*://*.{domain}/{name}/**"])


def make_rule(number: int) -> dict[str, object]:
    count = range(pick([1, 1, 2, 3]))
    paths = [path_pattern() for _ in count]
    choices: list[dict[str, list[str]]] = [
        {"paths": paths},
        {"kinds": ["file.write"], "paths": paths},
        {"tools": ["read", "file_*"], "paths": paths},
        {"tools": ["exec"], "commands": [command_pattern() for _ in count]},
        {"kinds": ["network.*"], "urls": [url_pattern() for _ in count]},
        {"tools": ["message"], "targets": [f"#{pick(NAMES)}*" for _ in count]},
    ]
    return {
        "id": f"{pick(NAMES)}-{number}",
        "effect": pick(["allow", "allow", "warn", "deny"]),
        "reason": f"The owners of {pick(NAMES)} asked for this.",
        **pick(choices),
    }


def make_action(number: int) -> dict[str, str]:
    path = f"{pick(TOPS)}/{pick(NAMES)}/{pick(NAMES)}.{pick(SUFFIXES)}"
    command = f"{pick(PROGRAMS)} {pick(VERBS)} {pick(NAMES)} --{pick(NAMES)}={path}"
    url = f"https://{pick(NAMES)}.{pick(DOMAINS)}/{pick(NAMES)}/{number}"
    choices = [
        {"tool": "read", "path": path},
        {"tool": "edit", "path": path},
        {"tool": "exec", "command": command},
        {"tool": "web_fetch", "url": url},
        {"tool": "message", "target": f"#{pick(NAMES)}"},
    ]
    return {"id": f"step-{number}", **pick(choices)}


def measure(verb: str, folder: Path) -> float:
    with (folder / verb).open("w") as output:
        start = time.perf_counter()
        command = ["git", "agent", "policy", verb, str(folder)]
        done = subprocess.run(command, stdout=output, stderr=subprocess.PIPE, check=False)
    if done.returncode > 1 or not (folder / verb).stat().st_size:
        sys.exit(done.stderr.decode())
    return time.perf_counter() - start


def main(actions: int = 100_000, rules: int = 1_000) -> None:
    policy = {"version": 1, "name": "bench", "defaultEffect": "warn"}
    policy["rules"] = [make_rule(number) for number in range(rules)]
    trace = {"actions": [make_action(number) for number in range(actions)]}
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "agentpermit.policy.json").write_text(json.dumps(policy))
        (folder / "agentpermit.trace.json").write_text(json.dumps(trace))
        for verb in ("check", "report"):
            seconds = statistics.median(measure(verb, folder) for _ in range(3))
            print(f"policy {verb}: {actions} actions, {rules} rules: {seconds:.2f} s")
        print("decisions:", json.loads((folder / "report").read_text())["totals"])


if __name__ == "__main__":
    main(*map(int, sys.argv[1:3]))
