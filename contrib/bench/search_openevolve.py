"""OpenEvolve as a contender: its installation, and a scripted model on loopback.

It evolves one text, so the files of `src` are joined, each under a line that names it. The model
and the evaluation split the text again and run the task's own two scripts. This file is also the
evaluation module that OpenEvolve loads.
"""

import contextlib
import itertools
import json
import os
import re
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterator
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import IO, override

from search_tasks import WORKERS, write_files

RELEASE = "openevolve==0.4.1"


def install(folder: Path) -> None:
    if not (folder / "bin" / "openevolve-run").exists():
        subprocess.run([sys.executable, "-m", "venv", folder], check=True)
        subprocess.run([folder / "bin" / "pip", "install", "-q", RELEASE], check=True)


def join(folder: Path) -> dict[str, str]:
    return {path.name: f"// file {path.name}\n{path.read_text()}" for path in sorted((folder / "src").iterdir())}


@contextlib.contextmanager
def split(program: str) -> Iterator[Path]:
    parts = re.split(r"^// file (\S+)\n", program, flags=re.MULTILINE)
    with tempfile.TemporaryDirectory() as name:
        write_files(Path(name, "src"), {file: text.rstrip() + "\n" for file, text in zip(parts[1::2], parts[2::2])})
        yield Path(name)


def evaluate(program_path: str) -> dict[str, float]:
    with split(Path(program_path).read_text()) as folder:
        done = subprocess.run([os.environ["EVALUATOR"]], cwd=folder, stdout=subprocess.PIPE, text=True, check=False)
    return {"combined_score": float(done.stdout or 0)}


def answer(prompt: str, number: int, executor: Path, trace: IO[str]) -> str:
    """The run's edit of that number, on the prompt's program, as a SEARCH/REPLACE block."""
    program = prompt.rpartition("# Current Program\n```")[2].partition("\n")[2].partition("```")[0]
    identity = {"GIT_AGENT_ROUND": str(number // WORKERS + 1), "GIT_AGENT_CANDIDATE": str(number % WORKERS + 1)}
    with split(program) as folder:
        before = join(folder)
        subprocess.run([executor], cwd=folder, env=os.environ | identity, stderr=trace, check=True)
        after = join(folder)
    changed = [name for name in before if before[name] != after[name]]
    return "".join(f"<<<<<<< SEARCH\n{before[name]}=======\n{after[name]}>>>>>>> REPLACE\n" for name in changed) or "No change."


@contextlib.contextmanager
def model(executor: Path, trace: IO[str]) -> Iterator[str]:
    """Gives the base URL of a server that answers as OpenAI's chat completions do."""
    numbers = itertools.count()

    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"
        disable_nagle_algorithm = True

        def do_POST(self) -> None:
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            text = answer(request["messages"][-1]["content"], next(numbers), executor, trace)
            choice = {"index": 0, "finish_reason": "stop", "message": {"role": "assistant", "content": text}}
            body = json.dumps({"object": "chat.completion", "choices": [choice]}).encode()
            self.send_response(200)
            self.send_header("Content-Type", "application/json")
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        @override
        def handle(self) -> None:
            # A run may be ended in the middle of a request.
            with contextlib.suppress(ConnectionError, json.JSONDecodeError):
                super().handle()

        @override
        def log_message(self, format: str, *args: object) -> None:
            pass

    class Server(ThreadingHTTPServer):
        daemon_threads = False
        request_queue_size = 4 * WORKERS

    with Server(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/v1"
        finally:
            server.shutdown()


def command(venv: Path, folder: Path, url: str, seed: int, edits: int) -> list[str]:
    """For the task in `folder`. All settings but these are OpenEvolve's defaults."""
    config = {
        "max_iterations": edits,
        "random_seed": seed,
        "llm": {"api_base": url, "api_key": "dummy", "models": [{"name": "scripted"}]},
        "evaluator": {"parallel_evaluations": WORKERS},
    }
    (folder / "config.yml").write_text(json.dumps(config))
    (folder / "start.c").write_text("".join(join(folder).values()))
    run = [str(venv / "bin" / "openevolve-run"), "start.c", str(Path(__file__).resolve()), "--config=config.yml"]
    return ["env", f"EVALUATOR={folder / 'evaluator'}", "PYTHONDONTWRITEBYTECODE=1", *run]
