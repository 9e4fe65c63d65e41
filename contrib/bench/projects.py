"""usage: projects.py CHECKOUT:FILE...

Times a warm run that adds a line to FILE and passes a real project's tests. Each CHECKOUT has a
trusted manifest from `git agent init`. The run is compared with the same tests in that checkout,
and with a script that makes a worktree, sets it up and tests it.
"""

import json
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

from workbench import in_turn, output, timed

TIMES = 3


def edit(file: str) -> str:
    """A new definition, as a comment might leave the compiler's output as it is."""
    name = f"added{time.time_ns()}"
    line = {
        ".py": f"_{name} = 1",
        ".go": f"var {name} = 1",
        ".rs": f"#[allow(dead_code)] fn {name}() {{}}",
        ".c": f"int {name};",
        ".java": f"class {name} {{}}",
    }.get(Path(file).suffix, f"const {name} = 1")
    return f"echo '{line}' >>{file}"


def ours(repo: Path, file: str) -> float:
    return timed(repo, "git", "agent", "run", "-q", "change", "--executor", edit(file))


def in_checkout(repo: Path, file: str, test: str) -> float:
    try:
        return timed(repo, "sh", "-c", f"{edit(file)} && ({test}) 2>&1")
    finally:
        output(repo, "git", "checkout", "-q", file)


def by_script(repo: Path, file: str, setup: str, test: str) -> float:
    with tempfile.TemporaryDirectory() as folder:
        work = f"cd {folder}/w && ({setup}) && {edit(file)} && ({test})"
        script = f"git worktree add -qd {folder}/w && ({work}) 2>&1 && git worktree remove -f {folder}/w"
        return timed(repo, "sh", "-c", script)


def measure(repo: Path, file: str) -> None:
    ours(repo, file)
    config = json.loads(output(repo, "git", "agent", "show", "--json"))["config"]
    test = config["roles"]["evaluator"][0]["run"]
    setup = config.get("setup", {}).get("run", "true")
    # A script has no use for the part of a set-up that only warms the build.
    install = "true" if setup.startswith("(") else setup.partition(" && (")[0]
    output(repo, "sh", "-c", f"exec 2>&1; ( {setup} ) && ( {test} )")
    contenders = [
        partial(ours, repo, file),
        partial(in_checkout, repo, file, test),
        partial(by_script, repo, file, install, test),
    ]
    mine, plain, script = in_turn(TIMES, contenders)
    print(f"| {repo.name} | {mine:.1f} s | {mine / plain:.2f} | {script / mine:.1f} |", flush=True)


if len(sys.argv) < 2:
    sys.exit(__doc__)
print("| Project | A warm run | Times the checkout's cost | Times as fast as the script |\n|---|---|---|---|")
for argument in sys.argv[1:]:
    checkout, _, changed = argument.rpartition(":")
    measure(Path(checkout).resolve(), changed)
