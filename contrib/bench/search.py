"""Races the steady schedule of `git agent`, the first on PATH, against rounds and OpenEvolve.

FOLDER keeps OpenEvolve and each finished run's figures. A contender that is not selected is shown
with the figures kept for it, so `--contender steady` measures a new build against the old rivals.
"""

import argparse
import contextlib
import json
import math
import os
import re
import signal
import statistics
import subprocess
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass, field
from functools import partial
from pathlib import Path
from typing import IO

import search_openevolve as openevolve
from search_tasks import ENDLESS, TASKS, WORKERS, Task, true_speedup, variant_costs
from workbench import Workbench, commit_everything, output

FLAGS = {
    "steady": ["--schedule=steady"],
    "serial": ["--schedule=steady", "--repeat=1"],  # one evaluator at a time
    "rounds": ["--schedule=rounds"],
}
CONTENDERS = [*FLAGS, "openevolve"]
BUSY_TARGETS = {"steady": 70, "serial": 65}
ROUNDS_TARGETS = {"smooth": 2.5, "deceptive": 12, "independent": 4}
OPENEVOLVE_TARGET = 2
EDITS = 1600  # more than any run has time for

# When a contender took a program as its best, and that program's true score.
type History = list[tuple[float, float]]


@dataclass
class Trace:
    """What the task's scripts have reported. Times are seconds since the contender was started."""

    lines: IO[str]
    origin: float = field(default_factory=time.time)
    edits: list[tuple[float, float, float]] = field(default_factory=list)  # began, ended, latency
    starts: list[float] = field(default_factory=list)
    scores: list[tuple[float, float, float, str]] = field(default_factory=list)  # began, ended, score, variants
    unread: str = ""

    def now(self) -> float:
        return time.time() - self.origin

    def read(self) -> None:
        text, _, self.unread = (self.unread + self.lines.read()).rpartition("\n")
        for kind, rest in re.findall(r"trace (edit|start|score) (.*)", text):
            words = rest.split()
            began = float(words[0]) - self.origin
            if kind == "start":
                self.starts.append(began)
            elif kind == "edit":
                self.edits.append((began, float(words[1]) - self.origin, float(words[2])))
            else:
                self.scores.append((began, float(words[1]) - self.origin, float(words[2]), rest))

    def first_edit(self) -> float:
        return min(began for began, _, _ in self.edits)

    def busy(self, until: float) -> float:
        editing = sum(latency for _, ended, latency in self.edits if ended <= until)
        scoring = sum(ended - began for began, ended, _, _ in self.scores if ended <= until)
        return (editing + scoring) / (WORKERS * until)


@dataclass
class Figures:
    seconds: float  # to the target, or else all that the run had
    reached: bool
    evaluations: int  # that had started by then
    best: float | None  # when the budget was spent
    busy: float
    start_up: float


@contextlib.contextmanager
def started(folder: Path, command: list[str], log: IO[str]) -> Iterator[tuple[subprocess.Popen[bytes], Trace]]:
    with open(log.name) as lines:
        trace = Trace(lines)
        with subprocess.Popen(command, cwd=folder, stdin=subprocess.DEVNULL, stdout=log, stderr=log, process_group=0) as process:
            try:
                yield process, trace
            finally:
                if process.poll() is None:
                    os.killpg(process.pid, signal.SIGTERM)


def our_command(folder: Path, edits: int, flags: list[str]) -> list[str]:
    commit_everything(folder)
    roles = ["--executor=./executor", "--evaluator=./evaluator"]
    return ["git-agent", "run", "-v", "search", *roles, "--maximize", f"-k{WORKERS}", f"--rounds={edits // WORKERS}", *flags]


def our_history(folder: Path, trace: Trace, task: Task) -> History:
    """A candidate counts once it is accepted, so the time to confirm it is included."""
    candidates = json.loads(output(folder, "git", "agent", "show", "--json"))["candidates"]
    # The run's clock starts after the process does. This errs late, by a sandbox's start.
    offset = trace.first_edit() - min(each["began"] for each in candidates if "began" in each)
    _, ended, score, variants = trace.scores[0]  # of the base
    history = [(ended, truth(task, score, variants))]
    for each in candidates:
        if each.get("verdict") == "accepted":
            variants = output(folder, "git", "grep", "-h", "variant", each["commit"], "--", "src") if task.timed else ""
            history.append((each["ended"] + offset, truth(task, each["score"], variants)))
    return sorted(history)


def their_history(trace: Trace, task: Task) -> History:
    """OpenEvolve's best is the highest score so far, from the moment the evaluator prints it."""
    history, best = [], 0.0
    for _, ended, score, variants in trace.scores:
        if score > best:
            best = score
            history.append((ended, truth(task, score, variants)))
    return history


def truth(task: Task, score: float, variants: str) -> float:
    return true_speedup(variant_costs(kept / "costs.json"), variants) if task.timed and score else score


def spent_at(trace: Trace, contender: str) -> float:
    """When the first evaluation over the budget started, or infinity.

    git agent does not evaluate a tree twice, and could make edits for nothing. So it is also held
    to as many edits, which OpenEvolve is not.
    """
    counted = [trace.starts] + ([] if contender == "openevolve" else [[ended for _, ended, _ in trace.edits]])
    return min((float(sorted(times)[options.budget]) for times in counted if len(times) > options.budget), default=math.inf)


def follow(process: subprocess.Popen[bytes], trace: Trace, task: Task, contender: str, history: Callable[[], History]) -> Figures:
    """Waits until the budget is spent and the target or the cap is reached. Rounds have no budget."""
    cap = options.cap * (2 if task.timed else 3 if contender == "rounds" else 1)
    while True:
        time.sleep(0.5)
        trace.read()
        now, spent = trace.now(), spent_at(trace, contender)
        if process.poll() is not None or now > 10 * cap:
            raise SystemExit(f"{contender} ended early or is stuck; see {trace.lines.name}")
        if spent > now and contender != "rounds":
            continue
        # Reading our record takes processor time, so wait until it can hold the answer.
        if now < cap and all(truth(task, score, text) < task.target for _, _, score, text in trace.scores):
            continue
        bests = history()
        arrival = min((at for at, score in bests if score >= task.target), default=math.inf)
        if arrival < math.inf or now >= cap:
            seconds = min(arrival, now)
            return Figures(
                seconds=seconds,
                reached=arrival < math.inf,
                evaluations=sum(at <= seconds for at in trace.starts),
                best=None if contender == "rounds" else [score for at, score in bests if at <= spent][-1],
                busy=trace.busy(min(spent, now)),
                start_up=trace.first_edit(),
            )


def play(name: str, contender: str, seed: int) -> None:
    task, label = TASKS[name], f"{name}-{contender}-{seed}"
    folder = bench.home / label
    task.write(folder, seed, EDITS)
    with contextlib.ExitStack() as stack:
        log = stack.enter_context((bench.home / f"{label}.log").open("a"))
        if contender == "openevolve":
            url = stack.enter_context(openevolve.model(folder / "executor", log))
            process, trace = stack.enter_context(started(folder, openevolve.command(venv, folder, url, seed, EDITS), log))
            history = partial(their_history, trace, task)
        else:
            process, trace = stack.enter_context(started(folder, our_command(folder, EDITS, FLAGS[contender]), log))
            history = partial(our_history, folder, trace, task)
        figures = follow(process, trace, task, contender, history)
    (kept / f"{label}.json").write_text(json.dumps(asdict(figures)))


def against(figure: float, target: float | None, unit: str = "", short: str = "missed") -> str:
    return "" if target is None else f" (target {target}{unit}{'' if figure >= target else f', {short}'})"


def median(runs: list[Figures]) -> Figures:
    """Of each figure. The time is a lower bound if a run that was cut short could have changed it."""
    seconds = statistics.median(run.seconds for run in runs)
    bests = [run.best for run in runs if run.best is not None]
    return Figures(
        seconds=seconds,
        reached=all(run.reached for run in sorted(runs, key=lambda run: run.seconds)[: len(runs) // 2 + 1]),
        evaluations=round(statistics.median(run.evaluations for run in runs)),
        best=statistics.median(bests) if bests else None,
        busy=statistics.median(run.busy for run in runs),
        start_up=statistics.median(run.start_up for run in runs),
    )


def row(name: str, contender: str, runs: list[Figures], steady: Figures | None) -> None:
    its = median(runs)
    more = "" if its.reached else "more than "
    sooner, best = "", "" if its.best is None else f"{its.best:.3f}"
    if steady and contender in ("rounds", "openevolve"):
        ratio = its.seconds / steady.seconds
        target = ROUNDS_TARGETS.get(name) if contender == "rounds" else OPENEVOLVE_TARGET
        if steady.reached:
            sooner = f"{more}{ratio:.2f}{against(ratio, target, short='missed' if its.reached else 'not shown')}"
            if contender == "openevolve":
                sooner += f"; {more}{(its.seconds - its.start_up) / steady.seconds:.2f} without its start-up"
        else:
            sooner = f"less than {ratio:.2f}" if its.reached else "unknown"
        if its.best is not None and steady.best is not None and its.best > steady.best:
            best += " (better than steady)"
    # A timed evaluator needs the machine to itself, and takes too long to keep eight workers busy.
    busy = f"{its.busy:.1%}{against(100 * its.busy, None if TASKS[name].timed else BUSY_TARGETS.get(contender), '%')}"
    reached = f"{sum(run.reached for run in runs)} of {len(runs)}"
    cells = [name, contender, reached, f"{more}{its.seconds:.1f} s", its.evaluations, sooner, best, busy, f"{its.start_up:.1f} s"]
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def race(name: str) -> None:
    seeds, steady = range(1, options.seeds + 1), None
    for contender in CONTENDERS:
        if contender == "serial" and name != "smooth":
            continue
        if contender in options.contender:
            # Rounds leave the machine nearly idle, unless the evaluator has real work.
            at_once = {"rounds": 3, "openevolve": options.openevolve_at_once}.get(contender, 1)
            with ThreadPoolExecutor(1 if TASKS[name].timed else at_once) as pool:
                list(pool.map(partial(play, name, contender), seeds))
        files = [kept / f"{name}-{contender}-{seed}.json" for seed in seeds]
        if runs := [Figures(**json.loads(file.read_text())) for file in files if file.exists()]:
            row(name, contender, runs, steady)
            if contender == "steady":
                steady = median(runs)


def long_run() -> None:
    """The coordinator's memory is sampled as the edits are made."""
    folder, count = bench.home / "long", options.candidates // WORKERS * WORKERS
    ENDLESS.write(folder, 1, 2 * count, median=0)  # a fast lane makes more than its share
    samples: list[tuple[int, float, float]] = []  # edits, and megabytes: resident and at the peak
    command = our_command(folder, count, FLAGS["steady"])
    with (bench.home / "long.log").open("a") as log, started(folder, command, log) as (process, trace):
        while process.poll() is None:
            trace.read()
            sizes = dict(re.findall(r"Vm(RSS|HWM):\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text()))
            if sizes:
                samples.append((len(trace.edits), int(sizes["RSS"]) / 1024, int(sizes["HWM"]) / 1024))
            time.sleep(0.02)
        trace.read()
    if process.returncode or len(trace.edits) < count:
        raise SystemExit(f"the long run failed after {len(trace.edits)} candidates; see {log.name}")
    # Lanes start together and finish apart, so both ends of the run are left out.
    ends = sorted(ended for _, ended, _ in trace.edits)
    span, last = min(200, count // 4), count - count // 50 - WORKERS
    early, late = ((ends[first + span] - ends[first]) / span * 1e3 for first in (10, last - span))
    small, large = (next(size for edits, size, _ in samples if edits >= near) for near in (10, count - WORKERS))
    print("\n| One steady run | Early | Late | Times the cost (target 1.5) |\n|---|---|---|---|")
    print(f"| time for each of {span} candidates, from 10 and up to {last:,} | {early:.1f} ms | {late:.1f} ms | {late / early:.2f} |")
    print(f"| the coordinator's memory, near 10 and {count:,} | {small:.1f} MB | {large:.1f} MB | {large / small:.2f} |")
    print(f"| its peak | | {samples[-1][2]:.1f} MB | {samples[-1][2] / small:.2f} |", flush=True)


parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
parser.add_argument("folder", type=Path, metavar="FOLDER")
parser.add_argument("tasks", nargs="*", choices=[*TASKS, "long"], help="all of them by default")
parser.add_argument("--contender", action="append", choices=[*CONTENDERS, "none"], help="may be repeated; all by default")
parser.add_argument("--seeds", type=int, default=9, help="runs of each contender on each task (9)")
parser.add_argument("--budget", type=int, default=320, help="evaluations after which the best scores are compared (320)")
parser.add_argument("--cap", type=float, default=40, help="seconds for the target (40); doubled on the timed task, else tripled for rounds")
parser.add_argument("--openevolve-at-once", type=int, default=1, help="runs at a time (1); more need spare cores to be fair")
parser.add_argument("--candidates", type=int, default=10_000, help="of the long run (10,000)")
options = parser.parse_intermixed_args()
options.contender = options.contender or CONTENDERS
races = [name for name in options.tasks or TASKS if name in TASKS]

kept = options.folder.resolve() / f"search-{options.budget}"
kept.mkdir(parents=True, exist_ok=True)
venv = options.folder.resolve() / "openevolve"
# The workbench clears the environment, which may hold pip's settings.
if races and "openevolve" in options.contender:
    openevolve.install(venv)
bench = Workbench(options.folder)

if races:
    variant_costs(kept / "costs.json")
    print(f"| Task | Contender | Reached | Time to target | Evaluations | Steady is sooner by | Best after {options.budget} | Busy | Start-up |")
    print("|---" * 9 + "|", flush=True)
for chosen in races:
    race(chosen)
if "long" in (options.tasks or ["long"]):
    long_run()
bench.remove(bench.home)
