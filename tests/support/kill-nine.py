"""usage: kill-nine.py COUNT

In the current repository, kills a search at COUNT seeded moments and checks what is left each time.
Every other time, all of the run's processes die at once, as in a power cut; otherwise only the
coordinator does. Each third run is then resumed. The two schedules take turns, in pairs.
"""

import ctypes
import json
import os
import random
import signal
import subprocess
import sys
import time
from pathlib import Path

PR_SET_CHILD_SUBREAPER = 36
ROUNDS = 3
EXECUTOR = """echo $(($(cat score) + GIT_AGENT_CANDIDATE)) >new; mv new score; echo wrote
echo '{"cost_usd": 1}' >"$GIT_AGENT_OUTPUT" """
RUN = ["git-agent", "run", "-v", "-k4", f"--rounds={ROUNDS}", "--maximize"]
RUN += ["--executor", EXECUTOR, "--evaluator", "cat score"]


def git(*args):
    return subprocess.run(["git", *args], check=True, text=True, stdout=subprocess.PIPE).stdout


def descendants(pid):
    try:
        tasks = list(Path(f"/proc/{pid}/task").iterdir())
        children = [int(child) for task in tasks for child in (task / "children").read_text().split()]
    except OSError:
        return []
    return children + [below for child in children for below in descendants(child)]


def kill(pids):
    for pid in pids:
        try:
            os.kill(pid, signal.SIGKILL)
        except ProcessLookupError:
            pass


def wait_for_orphans(everything):
    """We are the subreaper, so whatever outlives the coordinator becomes our child."""
    deadline = time.monotonic() + 20
    try:
        while time.monotonic() < deadline:
            if everything:  # a power cut does not spare what was being born
                kill(descendants(os.getpid()))
            if not os.waitpid(-1, os.WNOHANG)[0]:
                time.sleep(0.005)
    except ChildProcessError:
        return
    sys.exit(f"survivors: {descendants(os.getpid())}")


def checkout_state():
    files = [".git/HEAD", ".git/index", ".git/config", "score"]
    return [Path(name).read_bytes() for name in files], sorted(os.listdir())


def kill_after(delay, everything, schedule):
    with open("../said", "w") as said:
        run = subprocess.Popen([*RUN, f"--schedule={schedule}"], stdout=subprocess.DEVNULL, stderr=said)
    time.sleep(delay)
    kill([run.pid] + (descendants(run.pid) if everything else []))
    run.wait()
    wait_for_orphans(everything)
    return Path("../said").read_text().splitlines()


def check_record(record, said, schedule):
    assert record["status"] in ("interrupted", "accepted"), record["status"]
    candidates = {candidate["id"]: candidate for candidate in record["candidates"]}
    assert all(candidate["verdict"] for candidate in candidates.values())
    for line in said:
        if line.endswith("| wrote"):
            git("cat-file", "-e", f"{candidates[line[1:4]]['commit']}:score")
        if " accepted, score " in line and schedule == "steady":
            assert candidates[line.split()[0]]["verdict"] == "accepted"
        if line.endswith("] executor started") and line[1] != "1" and schedule == "rounds":
            assert candidates[f"{int(line[1]) - 1}.4"]["verdict"] == "accepted"
    assert record["usage"]["usd"] <= len(candidates)
    assert record["usage"]["usd"] >= sum("executor finished" in line for line in said)
    if record["commit"]:
        assert git("rev-parse", record["branch"]).strip() == record["commit"]


def check_resume(record, schedule):
    resumed = json.loads(git("agent", "resume", "-q", "--json", record["id"]))
    assert resumed["score"] == 4 * ROUNDS or schedule == "steady", resumed["score"]
    assert sum(each["finished"] for each in resumed["rounds"] if each["round"]) == ROUNDS
    git("agent", "audit", record["id"])
    added = sum("source" not in each for each in resumed["candidates"][len(record["candidates"]) :])
    assert resumed["usage"]["usd"] == record["usage"]["usd"] + added


def main():
    ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    Path("score").write_text("0\n")
    git("add", "score")
    git("commit", "-qm", "score")
    began = time.monotonic()
    subprocess.run([*RUN, "-q"], check=True)
    length, before, rng, interrupted = time.monotonic() - began, checkout_state(), random.Random(9), 0
    for trial in range(int(sys.argv[1])):
        schedule = ("rounds", "steady")[trial // 2 % 2]
        said = kill_after(rng.uniform(0, length), trial % 2, schedule)
        git("agent", "list")
        git("fsck", "--strict", "--no-dangling")
        assert checkout_state() == before
        if not said:
            continue
        print(f"trial {trial}: {said[0]}; last said: {said[-1]}", flush=True)
        record = json.loads(git("agent", "show", "--json", said[0].split()[1]))
        check_record(record, said, schedule)
        interrupted += record["status"] == "interrupted"
        if record["status"] == "interrupted" and trial % 3 == 0:
            check_resume(record, schedule)
    git("agent", "gc")
    left = [path for path in (Path.home() / ".cache").rglob("score")] + list(Path(".git").rglob("*.lock"))
    assert not left, left
    assert interrupted > int(sys.argv[1]) / 4, f"only {interrupted} runs were cut short"


main()
