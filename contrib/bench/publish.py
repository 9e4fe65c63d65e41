"""Times `git agent publish` against `git push` of the same refs. A repository needs a Makefile."""

import argparse
import json
import statistics
import time
from pathlib import Path

from workbench import Workbench, output

TRIES = 9


def new_run(clone: Path, line: str) -> dict[str, str]:
    return dict(json.loads(output(clone, "git-agent", "run", "--json", f"--executor=echo {line} >>Makefile")))


def seconds(clone: Path, *command: str) -> float:
    began = time.perf_counter()
    output(clone, *command)
    return time.perf_counter() - began


def race(source: Path) -> None:
    remote, clone = bench.home / f"remote-{source.name}", bench.home / f"clone-{source.name}"
    output(bench.home, "git", "clone", "--quiet", "--shared", "--bare", str(source), str(remote))
    output(bench.home, "git", "clone", "--quiet", "--shared", "--no-checkout", str(remote), str(clone))
    pushes, news, replacements = [], [], []
    for number in range(TRIES):
        run = new_run(clone, f"pushed {number}")
        pushes.append(seconds(clone, "git", "push", "--quiet", "--atomic", "origin", run["branch"], f"refs/agent/runs/{run['id']}"))
        new_run(clone, f"new {number}")
        news.append(seconds(clone, "git-agent", "publish"))
        new_run(clone, f"topic {number}")
        replacements.append(seconds(clone, "git-agent", "publish", "--topic=timed"))
    push, new, replacement = map(statistics.median, (pushes, news, replacements))
    print(f"| {source.name} | {push * 1e3:.0f} ms | {new / push:.1f} | {replacement / push:.1f} |", flush=True)


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("folder", type=Path, metavar="FOLDER")
parser.add_argument("repositories", type=Path, nargs="+", metavar="REPOSITORY")
options = parser.parse_args()
sources = [path.resolve() for path in options.repositories]
bench = Workbench(options.folder)
print("| Repository | `git push` | Times that for `publish` | For `publish --topic` |\n|---|---|---|---|")
for each in sources:
    race(each)
bench.remove(bench.home)
