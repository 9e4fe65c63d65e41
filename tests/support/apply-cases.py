"""Applies random runs to random checkouts, and checks that nothing is ever lost.

Usage: apply-cases.py FOLDER FIRST_SEED COUNT

Every write has words of its own, so it can be told where each one ends up. A case that
fails is left in FOLDER.
"""

import json
import os
import random
import shlex
import shutil
import subprocess
import sys
from collections import Counter
from pathlib import Path

NAMES = ["a", "b", "d", "e f", "x.ign", "ign"]
LINES = 9


class Case:
    def __init__(self, folder, seed):
        self.rng = random.Random(seed)
        self.top = folder / str(seed)
        self.writes = 0
        self.top.mkdir(parents=True)

    def call(self, *command, check=True):
        done = subprocess.run(command, cwd=self.top, capture_output=True, text=True, check=False)
        assert not (check and done.returncode), (command, done.stdout, done.stderr)
        return done

    def git(self, *args):
        return self.call("git", *args).stdout

    def commit(self, *args):
        self.git("add", "-A")
        self.git("commit", "-q", "--allow-empty", "-m", "work", *args)

    def files(self):
        """Each file and link of the checkout, with its mode and content."""
        found = {}
        for folder, folders, files in os.walk(self.top):
            folders[:] = [name for name in folders if name != ".git"]
            for path in (Path(folder, name) for name in folders + files):
                name = str(path.relative_to(self.top))
                if path.is_symlink():
                    found[name] = ("120000", os.readlink(path))
                elif path.is_file():
                    mode = "100755" if path.stat().st_mode & 0o100 else "100644"
                    found[name] = (mode, path.read_text())
        return found

    def state(self):
        return self.files(), self.git("ls-files", "-s"), self.git("rev-parse", "HEAD")

    def path(self):
        existing = sorted(set(self.files()) - {"dropped"})
        if existing and self.rng.random() < 0.6:
            parts = self.rng.choice(existing).split("/")
            parts = parts[: self.rng.randint(1, len(parts))] if self.rng.random() < 0.4 else parts
            if self.rng.random() < 0.3:
                parts[-1] = self.rng.choice(NAMES)
            return "/".join(parts)
        return "/".join(self.rng.choices(NAMES, k=self.rng.randint(1, 3)))

    def edit(self, who):
        """One random edit, as a line for sh. It never goes through a link."""
        self.writes += 1
        words, path, other = f"{who}-{self.writes}.", self.path(), self.path()

        def clear(name):
            above = [shlex.quote(str(p)) for p in reversed(Path(name).parents)][1:]
            steps = [f"{{ test -d {p} -a ! -L {p} || {{ rm -f {p}; mkdir {p}; }}; }}" for p in above]
            return "; ".join([*steps, f"rm -rf {shlex.quote(name)}"])

        q = shlex.quote(path)
        plain = f'test "$(realpath -qe {q})" = "$(pwd -P)"/{q}'
        write = f"{clear(path)}; seq -f '{words} %g' {LINES} >{q}"
        change = f"{plain} -a -f {q} && sed -i '{self.rng.randint(1, LINES)}s/.*/{words}/' {q}"
        return self.rng.choice([
            write, write, change, change, change,
            f"{clear(path)}; ln -s {words} {q}",
            f"{clear(path)}; ln -s {self.rng.choice(['a', 'd', '.'])} {q}",
            f"{plain} && rm -r {q}",
            f"{plain} -a -f {q} && chmod +x {q}",
            f"{plain} && mv {q} .moving && {{ {clear(other)}; mv .moving {shlex.quote(other)}; }}",
        ])

    def script(self, who, least, most):
        return "\n".join([*(self.edit(who) for _ in range(self.rng.randint(least, most))), "true"])

    def work(self, who, least, most):
        self.call("sh", "-c", self.script(who, least, most))

    def work_uncommitted(self):
        self.work("mine", 0, 2)
        if self.rng.random() < 0.25:
            self.git("add", "-A")
            self.work("mine", 0, 1)
        tracked = self.git("ls-files", "-z").split("\0")[:-1]
        if tracked and self.rng.random() < 0.1:
            self.git("update-index", "--assume-unchanged", self.rng.choice(tracked))
            self.work("mine", 1, 2)

    def prepare(self):
        """Leaves a run, and a checkout that has moved on since."""
        self.git("init", "-q", "--template=")
        (self.top / ".gitignore").write_text("*.ign\nign/\n")
        self.work("base", 8, 14)
        self.commit()
        self.kind = self.rng.choice(["plain", "plain", "dirty", "dirty", "rewritten", "reset"])
        if self.kind in ("rewritten", "reset"):
            (self.top / "dropped").write_text("dropped\n")
            self.commit()
        if self.kind == "dirty":
            self.work("mine", 1, 3)
        executor = self.script("run", 1, 3) + self.rng.choice(["", "", "; git add -Af"])
        executor += '; test -n "$(git status -s)" || echo run-0. >made'
        dirty = ["--dirty"] if self.kind == "dirty" else []
        run = self.call("git-agent", "run", "-q", "--json", "--executor", executor, *dirty, check=False)
        assert run.returncode in (0, 1), run.stderr
        self.record = json.loads(run.stdout)
        if self.kind == "rewritten":
            (self.top / "dropped").unlink(missing_ok=True)
            self.commit("--amend")
        elif self.kind == "reset":
            self.git("reset", "-q", "--hard", "HEAD~")
        if self.rng.random() < 0.45:
            self.work("later", 1, 2)
            self.commit()
        self.work_uncommitted()

    def words_in(self, commit):
        listing = [line.split()[2] for line in self.git("ls-tree", "-r", commit).splitlines()]
        return set(self.git("show", *listing).replace(".", ". ").split()) if listing else set()

    def check_nothing_lost(self, before, committed):
        """Only the run itself may take words away, and only if it began from them."""
        after, base = self.files(), self.words_in(self.record["base"])
        words = {word for _, text in after.values() for word in text.split()}
        for path, entry in before.items():
            if entry == committed.get(path):
                continue
            if not self.record["head"] or path in self.ignored:
                assert after.get(path) == entry, f"{path} was not committed, and has changed"
            mine = {word for word in entry[1].split() if word.startswith("mine-")}
            assert mine - base <= words, f"{path} has lost {mine - base - words}"
        return words

    def committed(self):
        found = {}
        for line in self.git("ls-tree", "-rz", "HEAD").split("\0")[:-1]:
            about, path = line.split("\t")
            mode, _, blob = about.split()
            found[path] = (mode, self.git("cat-file", "blob", blob))
        return found

    def play(self):
        self.prepare()
        commit = self.record["candidates"][0]["commit"]
        if not commit:
            return "no change"
        before, committed = self.state(), self.committed()
        self.ignored = self.git("ls-files", "-zoi", "--exclude-standard").split("\0")
        staged = self.git("diff-index", "--cached", "--no-renames", "HEAD").splitlines()
        squash = ["--squash"] if self.rng.random() < 0.3 else []
        applied = self.call("git-agent", "apply", "1.1", *squash, check=False)
        assert applied.returncode in (0, 1, 3), applied.stderr
        conflicts = bool(self.git("ls-files", "-u")) and applied.returncode == 1
        if applied.returncode and not conflicts:
            assert self.state() == before, f"it failed, and yet changed something: {applied.stderr}"
            causes = "nothing was applied", "ignored file", "is beyond a symbolic link"
            assert any(cause in applied.stderr for cause in causes), applied.stderr
            return "refused"

        words = self.check_nothing_lost(before[0], committed)
        own = {word for word in self.words_in(commit) if word.startswith("run-")}
        assert conflicts or own <= words, f"{own - words} did not come"
        assert set(staged) <= set(self.git("diff-index", "--cached", "--no-renames", before[2].strip()).splitlines())
        if self.kind in ("rewritten", "reset"):
            assert self.record["base"] not in self.git("rev-list", "HEAD")
            assert conflicts or "dropped" not in words, "the old base came back"
        return "conflict" if conflicts else "applied"


folder, first, count = Path(sys.argv[1]).resolve(), int(sys.argv[2]), int(sys.argv[3])
outcomes = Counter()
for seed in range(first, first + count):
    case = Case(folder, seed)
    try:
        outcomes[case.play()] += 1
        shutil.rmtree(case.top)
    except AssertionError as fault:
        print(f"seed {seed} ({case.kind}): {fault}")
        outcomes["FAILED"] += 1
print(", ".join(f"{number} {outcome}" for outcome, number in sorted(outcomes.items())))
sys.exit(bool(outcomes["FAILED"]) or outcomes["applied"] < count // 4)
