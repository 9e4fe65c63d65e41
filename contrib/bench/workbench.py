"""The benchmark's repositories, and timing commands in them."""

import os
import random
import shutil
import statistics
import subprocess
import time
from collections.abc import Callable, Sequence
from pathlib import Path

CONFIG = "[user]\nname = Bench\nemail = bench@example.invalid\n[gc]\nauto = 0\n"


def output(repo: Path, *command: str, feed: str | None = None) -> str:
    return subprocess.run(
        command, cwd=repo, input=feed, check=True, text=True, stdout=subprocess.PIPE
    ).stdout.strip()


def timed(repo: Path, *command: str) -> float:
    began = time.perf_counter()
    subprocess.run(command, cwd=repo, check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - began


def in_turn(times: int, contenders: Sequence[Callable[[], float]]) -> list[float]:
    """Each contender's median, none paying for what the one before left unwritten."""
    samples: list[list[float]] = [[] for _ in contenders]
    for _ in range(times):
        for contender, taken in zip(contenders, samples):
            os.sync()
            taken.append(contender())
    return [statistics.median(taken) for taken in samples]


def commit_everything(folder: Path) -> None:
    output(folder, "git", "init", "-q", "-b", "main")
    output(folder, "git", "add", "-Af")
    output(folder, "git", "commit", "-qm", "start")
    output(folder, "git", "gc", "-q")


def write_sources(folder: Path, files: int) -> None:
    rng = random.Random(files)
    for number in range(files):
        path = folder / f"part{number // 400}" / f"module{number // 20}" / f"file{number}.c"
        path.parent.mkdir(parents=True, exist_ok=True)
        lines = (f"int v{rng.getrandbits(40):x} = {line};\n" for line in range(rng.randint(20, 400)))
        path.write_text("".join(lines))
    (folder / "README").write_text("A generated project.\n")


def write_wide_folder(folder: Path, files: int) -> None:
    (folder / "wide").mkdir()
    for number in range(files):
        (folder / "wide" / f"{number:048}").write_text(f"{number}\n")
    (folder / "README").write_text("A generated project.\n")


def add_history(folder: Path, objects: int) -> None:
    """Commits that each add a line to one generated source file, and so make five objects."""
    rng = random.Random(objects)
    texts = {str(path.relative_to(folder)): path.read_text() for path in sorted(folder.glob("*/*/*.c"))}
    names = list(texts)
    with subprocess.Popen(["git", "fast-import", "--quiet"], cwd=folder, stdin=subprocess.PIPE, text=True) as git:
        for number in range(objects // 5):
            name = rng.choice(names)
            texts[name] += f"int added{number};\n"
            print(
                f"commit refs/heads/main\ncommitter b <b@example.invalid> {1700000000 + number} +0000\ndata 0",
                *([] if number else ["from refs/heads/main^0"]),
                f"M 644 inline {name}\ndata {len(texts[name])}\n{texts[name]}",
                sep="\n",
                file=git.stdin,
            )
    output(folder, "git", "repack", "-adfq")


def unpack_linux(folder: Path) -> None:
    archives = sorted(Path("/usr/src").glob("linux-source-*.tar.*"))
    if not archives:
        raise SystemExit("the large tree comes from the package linux-source; install it")
    output(folder, "tar", "-xf", str(archives[-1]), "--strip-components=1")


class Workbench:
    """A folder that keeps the repositories between benchmarks, and is HOME during one."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder.resolve()
        self.home = self.folder / "home"
        self.cache = self.home / ".cache"
        self.counter = time.time_ns()
        self.remove(self.home)
        self.home.mkdir(parents=True)
        (self.home / ".gitconfig").write_text(CONFIG)
        path = f"{Path(shutil.which('git-agent') or 'git-agent').resolve().parent}:/usr/local/bin:/usr/bin:/bin"
        kept = {name: value for name, value in os.environ.items() if name == "SLURM_CONF"}
        os.environ.clear()
        os.environ.update(kept, HOME=str(self.home), PATH=path, LANG="C.UTF-8")

    @staticmethod
    def remove(folder: Path) -> None:
        if folder.exists():
            output(folder, "chmod", "-R", "u+rwX", ".")
            shutil.rmtree(folder)

    def unique(self) -> str:
        self.counter += 1
        return str(self.counter)

    def repository(self, size: str) -> Path:
        """A new clone, with no runs and no cache, of "linux", "history", "wide-N" or N generated files."""
        origin, clone = self.folder / f"{size}.git", self.home / f"{size}-{self.unique()}"
        if not origin.exists():
            tree = self.home / "tree"
            tree.mkdir()
            if size == "linux":
                unpack_linux(tree)
            elif size.startswith("wide-"):
                write_wide_folder(tree, int(size.removeprefix("wide-")))
            else:
                write_sources(tree, 4999 if size == "history" else int(size) - 1)
            commit_everything(tree)
            if size == "history":
                add_history(tree, 500_000)
            (tree / ".git").rename(origin)
            self.remove(tree)
        output(self.home, "git", "-c", "checkout.workers=0", "clone", "-q", str(origin), str(clone))
        return clone
