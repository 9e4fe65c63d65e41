"""usage: runs.py FOLDER [CASE...]

Times `git agent`, the first on PATH, against a plain script or against itself, and prints a row of
docs/performance.md for each case. FOLDER keeps the repositories.
"""

import json
import os
import subprocess
import sys
import time
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path

from workbench import Workbench, in_turn, output, timed

BASELINE = str(Path(__file__).resolve().parent / "baseline")
NAMES = {"85": "85 files", "5000": "5,000 files", "history": "5,000 files and 500,000 objects", "linux": "Linux tree"}
SLOW_EXECUTOR = 'sleep 1; echo "$GIT_AGENT_RUN $GIT_AGENT_CANDIDATE" >>README'

if len(sys.argv) < 2:
    sys.exit(__doc__)
bench = Workbench(Path(sys.argv[1]))
repository = cache(bench.repository)


def row(case: str, ours: float, other: float, figure: str) -> None:
    print(f"| {case} | {ours * 1e3:,.1f} ms | {other * 1e3:,.1f} ms | {figure} |", flush=True)


def one_change() -> str:
    return f"echo {bench.unique()} >>README"


def command(executor: str, *options: str) -> list[str]:
    roles = ["--planner", "true", "--executor", executor, "--evaluator", "true"]
    return ["git", "agent", "run", "-q", "change", *roles, *options]


def ours(repo: Path, *options: str, change: Callable[[], str] = one_change) -> float:
    return timed(repo, *command(change(), *options))


def baseline(repo: Path, change: Callable[[], str] = one_change) -> float:
    worktree = str(bench.home / "worktree")
    return timed(repo, BASELINE, worktree, f"b{bench.unique()}", "true", change(), "true")


def race(case: str, size: str, us: Callable[[], float], them: Callable[[], float]) -> None:
    us()
    mine, theirs = in_turn({"85": 61, "linux": 5}.get(size, 15), [us, them])
    row(f"{case}, {NAMES[size]}", mine, theirs, f"{theirs / mine:.2f} times as fast")


def warm(size: str) -> None:
    race("warm", size, partial(ours, repository(size)), partial(baseline, repository(size)))


def cold(repo: Path) -> float:
    bench.remove(bench.cache)
    os.sync()
    return ours(repo)


def first_run(size: str) -> None:
    race("first run ever", size, partial(cold, repository(size)), partial(baseline, repository(size)))


def with_git() -> str:
    return f"git cat-file -p HEAD:README >/dev/null && {one_change()}"


def moved(repo: Path, *options: str, change: Callable[[], str] = one_change) -> float:
    with (repo / "README").open("a") as source:
        print(bench.unique(), file=source)
    output(repo, "git", "commit", "-qm", "move", "README")
    os.sync()
    return ours(repo, *options, change=change)


def moved_base(case: str, *options: str) -> None:
    repo = repository("linux")
    race(case, "linux", partial(moved, repo, *options), partial(baseline, repo))


def using_git(size: str, *options: str) -> None:
    """What a run costs more when its executor uses git."""
    repo = repository(size)
    name = " ".join([NAMES[size], *options])
    bench.remove(bench.cache)
    ours(repo, *options)
    first = ours(repo, *options, change=with_git)
    for case, run in ("warm", partial(ours, repo, *options)), ("base moved", partial(moved, repo, *options)):
        mine, without = in_turn(5, [partial(run, change=with_git), run])
        row(f"executor uses git, {case}, {name}", mine, without, f"{mine / without:.2f} times the cost")
    print(f"| executor uses git, the first time, {name} | {first * 1e3:,.1f} ms | | |", flush=True)


def wide_folder() -> None:
    def change() -> str:
        return f"for name in $(seq -f %048g 500); do echo {bench.unique()} >>wide/$name; done"

    runs = [partial(ours, repository(f"wide-{files}"), change=change) for files in (20_000, 5_000)]
    for run in runs:
        run()
    wide, narrow = in_turn(9, runs)
    row("500 files changed in a folder of 20,000 against 5,000", wide, narrow, f"{wide / narrow:.2f} times the cost")


def checkout_driver() -> None:
    repo = repository("linux")
    race("checkout driver, warm", "linux", partial(ours, repo, "--worktree=checkout"), partial(baseline, repo))


def many_changes() -> None:
    repo = repository("5000")

    def change() -> str:
        return f"for file in README */*/*; do echo {bench.unique()} >>$file; done"

    race("every file changed", "5000", partial(ours, repo, change=change), partial(baseline, repo, change))


def verdict(size: str) -> None:
    """What each part of the verdict adds to a warm run."""
    repo = repository(size)
    setup = ["--setup", "mkdir -p out && cat README >out/copy"]
    report = ["--evaluator", "echo '<testsuite><testcase name=\"a\"/></testsuite>' >out.xml"]
    cases: dict[str, tuple[Callable[[], float], Callable[[], float]]] = {
        "a set-up whose inputs it does not touch": (partial(ours, repo, "--setup", "mkdir -p out && touch out/x"), partial(ours, repo)),
        "a set-up that runs again": (partial(ours, repo, *setup), partial(ours, repo)),
        "a new test": (partial(ours, repo, change=lambda: f"{one_change()}; echo {bench.unique()} >test_new.py"), partial(ours, repo)),
        "--tests": (partial(ours, repo, *report, "--tests=out.xml"), partial(ours, repo, *report)),
    }
    for case, runs in cases.items():
        for run in runs:
            run()
        mine, without = in_turn(5 if size == "linux" else 15, list(runs))
        row(f"{case}, {NAMES[size]}", mine, without, f"{mine / without:.2f} times the cost")


def watched() -> None:
    """A set-up is watched, and an executor is not."""
    repo = repository("5000")
    for case, work in (
        ("reads 5,000 files ten times", "for i in $(seq 10); do cat */*/* >/dev/null; done"),
        ("compiles 40 files", "for i in $(seq 40); do echo '#include <stdio.h>' | cc -c -xc -o /tmp/a.o -; done"),
    ):

        def run(as_setup: bool, work: str = work) -> float:
            setup, executor = (work, "true") if as_setup else ("true", work)
            return ours(repo, "--setup", f"{setup}; : {bench.unique()}", change=lambda: f"{executor}; {one_change()}")

        mine, plain = in_turn(7, [partial(run, True), partial(run, False)])
        row(f"a set-up that {case}, against an executor", mine, plain, f"{mine / plain:.2f} times the cost")


def sixteen(size: str) -> None:
    repo = repository(size)
    ours(repo)
    many, one = in_turn(5, [partial(timed, repo, *command(SLOW_EXECUTOR, f"-k{k}")) for k in (16, 1)])
    row(f"16 one-second candidates against 1, {NAMES[size]}", many, one, f"{many / one:.2f} times the cost")


def disk_use(folder: Path) -> int:
    used = subprocess.run(["du", "-sk", folder], text=True, capture_output=True, check=False)
    return int(used.stdout.split()[0])


def footprint() -> None:
    repo = repository("linux")
    ours(repo)
    before = disk_use(bench.cache)
    with subprocess.Popen(command(f"{SLOW_EXECUTOR}; sleep 6", "-k16"), cwd=repo):
        time.sleep(2.5)
        during = disk_use(bench.cache)
    print(f"| disk for each of 16 candidates, Linux tree | {(during - before) / 16:.0f} kB | | |")
    peak = bench.home / "peak"
    for case, change in ("warm, Linux tree", one_change()), ("300 MB added to a file", "head -c 300M /dev/urandom >>README"):
        output(repo, "/usr/bin/time", "-f%M", f"-o{peak}", *command(change))
        print(f"| largest process, {case} | {int(peak.read_text()) / 1024:.0f} MB | | |")


def inside(repo: Path, case: str, work: str, before: str = ":") -> None:
    """Some work in a worktree, against the same in the checkout."""

    def seconds(*prefix: str) -> float:
        script = f"{before}; a=$EPOCHREALTIME; ({work}) >/dev/null; echo $a $EPOCHREALTIME"
        began, ended = map(float, output(repo, *prefix, "bash", "-c", script).split())
        return ended - began

    seconds("git", "agent", "shell", "--")
    mine, plain = in_turn(7, [partial(seconds, "git", "agent", "shell", "--"), seconds])
    row(f"{case} in a worktree against a checkout, Linux tree", mine, plain, f"{mine / plain:.2f} times the cost")


def status() -> None:
    repo = repository("linux")
    inside(repo, "first `git status`", "git status")
    inside(repo, "second `git status`", "git status", "git status >/dev/null")


def usual_work() -> None:
    repo = repository("linux")
    work = "git status; git grep -l kmalloc_array; echo x >>README; git diff"
    inside(repo, "status, grep, edit and diff", work)


def detached(size: str) -> None:
    repo = repository(size)

    def start() -> float:
        seconds = timed(repo, *command(one_change(), "-d"))
        output(repo, "git", "agent", "wait")
        return seconds

    start()
    mine, whole = in_turn(15, [start, partial(ours, repo)])
    row(f"`run -d` returns, {NAMES[size]}", mine, whole, f"{mine / whole:.2f} times a whole run")


def until_first_byte(repo: Path, *started: str) -> float:
    master, slave = os.openpty()
    began = time.perf_counter()
    with subprocess.Popen(started, cwd=repo, stdin=slave, stdout=slave, stderr=slave):
        os.read(master, 1)
        seconds = time.perf_counter() - began
    os.close(master)
    os.close(slave)
    return seconds


def interactive(size: str) -> None:
    """The agent is a stand-in that prints at once, so that only our own time is measured."""
    repo = repository(size)
    agent = bench.home / "agent" / "claude"
    agent.parent.mkdir(exist_ok=True)
    agent.write_text("#!/bin/sh\necho ready\n")
    agent.chmod(0o755)
    env = ["env", f"PATH={agent.parent}:{os.environ['PATH']}", "ANTHROPIC_API_KEY=dummy"]
    ours_first = partial(until_first_byte, repo, *env, "git", "agent", "run", "-qi", "--agent=claude")
    ours_first()
    mine, alone = in_turn(15, [ours_first, partial(until_first_byte, repo, *env, "claude")])
    row(f"`run -i` until the agent prints, {NAMES[size]}", mine, alone, f"{(mine - alone) * 1e3:.0f} ms more")


def late_round() -> None:
    repo = bench.repository("85")
    roles = ["--executor", 'echo "$GIT_AGENT_ROUND" >README', "--evaluator", "grep -x '[0-9]*' README"]
    started = ["git", "agent", "run", "--json", "count", "--rounds=206", "--maximize", *roles]
    ends = []
    with subprocess.Popen(started, cwd=repo, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as run:
        for line in run.stderr or []:
            if line.startswith("round "):
                ends.append(time.perf_counter())
    late, early = (ends[205] - ends[194]) / 11, (ends[11] - ends[0]) / 11
    row("rounds 196 to 206 against 2 to 12, each", late, early, f"{late / early:.2f} times the cost")


def fill_ledger(repo: Path, runs: int) -> None:
    """Older runs, as loose refs, that share the first one's files."""
    ours(repo)
    first = json.loads(output(repo, "git", "agent", "show", "--json"))
    stream = []
    for number in range(runs - 20):
        name = "0" + f"{number:05}" + first["id"][6:]
        record = json.dumps(first | {"id": name})
        stream.append(
            f"commit refs/agent/runs/{name}\ncommitter b <b@example.invalid> 0 +0000\ndata 0\n"
            f"from {first['commit']}\ndeleteall\nM 644 inline run.json\ndata {len(record)}\n{record}\n"
        )
    output(repo, "git", "fast-import", "--quiet", feed="".join(stream))
    for _ in range(min(runs, 20) - 1):
        ours(repo)


def large_ledger() -> None:
    full, new = bench.repository("85"), bench.repository("85")
    fill_ledger(full, 10_000)
    fill_ledger(new, 10)
    actions: dict[str, Callable[[Path], float]] = {
        "list": lambda repo: timed(repo, "git", "agent", "list"),
        "show": lambda repo: timed(repo, "git", "agent", "show"),
        "run": ours,
    }
    for refs in "loose", "packed":
        for name, action in actions.items():
            many, few = in_turn(41, [partial(action, full), partial(action, new)])
            row(f"`{name}` with 10,000 runs against 10, {refs} refs", many, few, f"{many / few:.2f} times the cost")
        for repo in full, new:
            output(repo, "git", "pack-refs", "--all")


CASES: dict[str, Callable[[], None]] = {
    "warm-linux": partial(warm, "linux"),
    "warm-5000": partial(warm, "5000"),
    "warm-85": partial(warm, "85"),
    "first-run": partial(first_run, "linux"),
    "first-run-history": partial(first_run, "history"),
    "moved-base": partial(moved_base, "base moved by one commit"),
    "moved-base-hide": partial(moved_base, "the same with --hide", "--hide=tools/testing", "--hide=*.pem"),
    "git-history": partial(using_git, "history"),
    "git-linux": partial(using_git, "linux"),
    "git-linux-hide": partial(using_git, "linux", "--hide=tools/testing"),
    "wide-folder": wide_folder,
    "checkout": checkout_driver,
    "many-changes": many_changes,
    "verdict-5000": partial(verdict, "5000"),
    "verdict-linux": partial(verdict, "linux"),
    "watched": watched,
    "sixteen-linux": partial(sixteen, "linux"),
    "sixteen-85": partial(sixteen, "85"),
    "detached-85": partial(detached, "85"),
    "detached-linux": partial(detached, "linux"),
    "interactive-85": partial(interactive, "85"),
    "interactive-linux": partial(interactive, "linux"),
    "late-round": late_round,
    "ledger": large_ledger,
    "status": status,
    "usual-work": usual_work,
    "footprint": footprint,
}

print("| Case | git agent | Compared with | Figure |\n|---|---|---|---|")
for chosen in sys.argv[2:] or CASES:
    CASES[chosen]()
bench.remove(bench.home)
