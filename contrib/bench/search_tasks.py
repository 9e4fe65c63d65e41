"""The search benchmark's tasks, and the two scripts that every contender runs on them.

Both scripts work on the folder `src`, which has a file for each thing that an edit can change.
They report on stderr, in lines that start with "trace":

    trace edit BEGAN ENDED LATENCY
    trace start BEGAN
    trace score BEGAN ENDED SCORE VARIANTS...    (SCORE is 0 if the program is wrong)
"""

import json
import math
import random
import re
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from workbench import output

WORKERS = 8

EXECUTOR = """#!/bin/bash
began=$EPOCHREALTIME here=${0%/*}
mapfile -s $(((GIT_AGENT_ROUND - 1) * @WORKERS@ + GIT_AGENT_CANDIDATE - 1)) -n 1 draw <"$here/draws"
read -r latency file a b <<<"$draw"
[ "$latency" = 0 ] || sleep "$latency"
text=$(@EDIT@) || exit
echo "$text" >"src/$file"
echo "trace edit $began $EPOCHREALTIME $latency" >&2
"""

EVALUATOR = """#!/bin/bash
began=$EPOCHREALTIME here=${0%/*}
echo "trace start $began" >&2
score=$(@SCORE@)
echo "trace score $began $EPOCHREALTIME ${score:-0}" >&2
[ -n "$score" ] && echo "${score%% *}"
"""


@dataclass(frozen=True)
class Task:
    start: dict[str, str]  # the files of `src`
    draw: Callable[[random.Random], str]  # the random part of an edit: $a, and perhaps $b
    edit: str  # a command that prints the new text of src/$file
    score: str  # a command that prints the score, or nothing
    target: float
    timed: bool = False

    def write(self, folder: Path, seed: int, edits: int, median: float = 0.3) -> None:
        """The Nth edit of a seed has the same latency, file and draw for every contender."""
        rng = random.Random(seed)
        draws = (
            f"{median * rng.lognormvariate(0, 0.9):.4g} {rng.choice(list(self.start))} {self.draw(rng)}\n"
            for _ in range(edits)
        )
        write_files(folder / "src", self.start)
        (folder / "draws").write_text("".join(draws))
        for name, text in ("executor", EXECUTOR), ("evaluator", EVALUATOR):
            script = text.replace("@WORKERS@", str(WORKERS)).replace("@EDIT@", self.edit)
            (folder / name).write_text(script.replace("@SCORE@", self.score))
            (folder / name).chmod(0o755)
        if self.timed:
            write_files(folder / "variants", VARIANTS)
            (folder / "main.c").write_text(MAIN)
            (folder / "expected").write_text(output(folder, build(folder)).split()[0] + "\n")
            (folder / "program").unlink()


def write_files(folder: Path, files: dict[str, str]) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for name, text in files.items():
        (folder / name).write_text(text)


def numbers(count: int, value: float) -> dict[str, str]:
    return {f"x{number:02}": f"{value}\n" for number in range(count)}


def awk_edit(action: str) -> str:
    clamp = "function clamp(x, top) { return x < 0 ? 0 : x > top ? top : x }"
    return f"""awk -v a="$a" -v b="$b" '{clamp} {{ {action} }}' "src/$file" """


def awk_score(each: str, result: str, seconds: float = 0.05) -> str:
    pause = f"sleep {seconds}; " if seconds else ""
    return f"""{pause}awk '{each} END {{ printf "%.9f", {result} }}' src/*"""


# Each function's variants: the one to start from, a slower, a faster, and a fast one that is wrong.
SIEVE = """static char crossed[50000];
for (int n = 2; n < 50000; n++)
	if (!crossed[n]) {{
		result++;
		for (int m = 2 * n; m < {}; m += n) crossed[m] = 1;
	}}"""
DIVIDE = """for (int n = 2; n < 50000; n++) {{
	int prime = 1;
	for (int d = 2; d * d <= n && {}; d++) prime &= n % d != 0;
	result += prime;
}}"""
EACH_BIT = """for (int i = 0; i < 100000; i++)
	for (unsigned x = data[i]; x; {}) result += x & 1;"""
ALL_BITS = """for (int i = 0; i < 100000; i++) {{
	unsigned x = data[i] - (data[i] >> 1 & 0x55555555);
	x = (x & 0x33333333) + (x >> 2 & 0x33333333);
	result += ((x + (x >> 4)) & {}) * 0x01010101 >> 24;
}}"""
COMPARE = """for (int i = 0; i < 2500; i++) {{
	int seen = 0;
	for (int j = 0; j < {}; j++) seen |= j < i && data[j] >> 20 == data[i] >> 20;
	result += !seen;
}}"""
TABLE = """static char seen[4096];
for (int i = 0; i < 2500; i++) {{
	result += !seen[data[i] >> {0}];
	seen[data[i] >> {0}] = 1;
}}"""
ADD_UP = """for (int i = 0; i + 200 <= 30000; i++) {{
	{} sum = 0;
	for (int j = i; j < i + 200; j++) sum += data[j];
	if (sum > result) result = sum;
}}"""
SLIDE = """unsigned long sum = 0;
for (int i = 0; i < 30000; i++) {{
	sum += data[i];
	if (i >= {0}) sum -= data[i - {0}];
	if (sum > result) result = sum;
}}"""
MULTIPLY = """for (int i = 0; i < 800; i++) {{
	unsigned long power = 1;
	for (int e = 0; e < 700; e++) power = {} % 1000003;
	result += power;
}}"""
SQUARE = """for (int i = 0; i < 800; i++) {{
	unsigned long power = 1, base = data[i] % 1000003;
	for (int e = 700; e > {}; e /= 2, base = base * base % 1000003)
		if (e & 1) power = power * base % 1000003;
	result += power;
}}"""
COUNT_UP = """for (int i = 0; i < 8000; i++) {{
	unsigned long root = 0;
	while ({}) root++;
	result += root;
}}"""
BY_BITS = """for (int i = 0; i < 8000; i++) {{
	unsigned long root = 0;
	for (int bit = {}; bit; bit /= 2)
		if ((root + bit) * (root + bit) <= data[i] >> 12) root += bit;
	result += root;
}}"""
FUNCTIONS = {
    "primes": (DIVIDE, "prime", "(prime || d < 60)", SIEVE, "50000", "45000"),
    "bits": (EACH_BIT, "x >>= 1", "x = x / 2.0", ALL_BITS, "0x0f0f0f0f", "0x0f0f0f00"),
    "distinct": (COMPARE, "i && !seen", "2500 && !seen", TABLE, "20", "21"),
    "window": (ADD_UP, "unsigned long", "double", SLIDE, "200", "199"),
    "powers": (MULTIPLY, "power * data[i]", "power * data[i] % 3000009", SQUARE, "0", "1"),
    "roots": (COUNT_UP, "(root + 1) * (root + 1) <= data[i] >> 12", "root < (data[i] >> 12) / (root + 1.0) - 0.9999999", BY_BITS, "512", "256"),
}
VARIANTS = {
    f"{name}.{number}": f"/* variant {name}.{number} */\nunsigned long {name}(void)\n{{\n"
    f"unsigned long result = 0;\n{body}\nreturn result;\n}}\n"
    for name, (slow, first, slower, fast, right, wrong) in FUNCTIONS.items()
    for number, body in enumerate([slow.format(first), slow.format(slower), fast.format(right), fast.format(wrong)])
}

MAIN = (
    "#include <time.h>\nint printf(const char *, ...);\nstatic unsigned data[100000];\n"
    + "".join(f'#include "{name}.c"\n' for name in FUNCTIONS)
    + f"unsigned long (*functions[])(void) = {{ {', '.join(FUNCTIONS)}, 0 }};\n"
    + """
static double now(void)
{
	struct timespec time;
	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec + time.tv_nsec / 1e9;
}

/* Prints a checksum of the results, the runs a second, and each function's seconds. */
int main(void)
{
	unsigned long state = 1, checksum = 0;
	double at[16];
	int count = 0;

	for (int i = 0; i < 100000; i++)
		data[i] = (state = state * 6364136223846793005 + 1442695040888963407) >> 32;
	for (at[0] = now(); functions[count]; at[++count] = now())
		checksum = checksum * 31 + functions[count]();
	printf("%lx %.4f", checksum, 1 / (at[count] - at[0]));
	for (int i = 0; i < count; i++)
		printf(" %.9f", at[i + 1] - at[i]);
	printf("\\n");
}
"""
)
COMPILE = "cc -O1 -pipe -Isrc -o program"


def build(folder: Path) -> str:
    output(folder, *COMPILE.split(), "main.c")
    return str(folder / "program")


def variant_costs(kept: Path) -> dict[str, float]:
    """Each variant's seconds, as the least of 25 runs. They are measured once and kept."""
    if not kept.exists():
        costs = {}
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            (folder / "main.c").write_text(MAIN)
            for number in range(4):
                write_files(folder / "src", {f"{name}.c": VARIANTS[f"{name}.{number}"] for name in FUNCTIONS})
                program = build(folder)
                runs = [output(folder, program).split()[2:] for _ in range(25)]
                for function, seconds in zip(FUNCTIONS, zip(*runs)):
                    costs[f"{function}.{number}"] = min(map(float, seconds))
        kept.write_text(json.dumps(costs))
    return dict(json.loads(kept.read_text()))


def true_speedup(costs: dict[str, float], text: str) -> float:
    """Over the start, of the program whose variants `text` names. No noise enters it."""
    named = re.findall(r"variant (\w+\.\d)", text)
    return sum(costs[f"{name}.0"] for name in FUNCTIONS) / sum(costs[variant] for variant in named)


NEAREST = """{ x[NR] = $1; y[NR] = $2 } END {
	for (i in x) {
		least = 2
		for (j in x)
			if (i != j && (d = (x[i] - x[j]) ^ 2 + (y[i] - y[j]) ^ 2) < least) least = d
		sum += sqrt(least)
	} }"""

TASKS = {
    "smooth": Task(
        numbers(8, 2.0),
        lambda rng: f"{rng.gauss(0, 0.8):.4f}",
        awk_edit("print $1 + a"),
        awk_score("{ sum += $1 * $1 }", "1 / (1 + sum)"),
        target=0.5,
    ),
    # Every step of one from a peak loses. Without a rare step of three, rounds would never arrive.
    "deceptive": Task(
        numbers(2, 0),
        lambda rng: str(rng.choice([-1, 1]) * (3 if rng.random() < 0.0055 else 1)),
        awk_edit("print clamp($1 + a, 12)"),
        awk_score("{ sum += int($1 / 3) - 0.05 * ($1 % 3) }", "1 + sum"),
        target=3,
    ),
    "independent": Task(
        numbers(24, 0.1),
        lambda rng: f"{rng.random():.4f}",
        awk_edit("print a"),
        awk_score("{ sum += $1 }", "sum / NR"),
        target=0.75,
    ),
    # Seven points in the unit square, scored by the mean distance to the nearest other one.
    # Two moves that each gain can lose together.
    "spread": Task(
        {f"p{number}": f"{0.4 + number % 3 / 10:.1f} {0.4 + number // 3 / 10:.1f}\n" for number in range(7)},
        lambda rng: f"{rng.gauss(0, 0.2):.4f} {rng.gauss(0, 0.2):.4f}",
        awk_edit("print clamp($1 + a, 1), clamp($2 + b, 1)"),
        awk_score(NEAREST, "sum / NR"),
        target=0.5,
    ),
    # An edit swaps a function for another of its variants. The target is a true speed-up.
    "timed": Task(
        {f"{name}.c": VARIANTS[f"{name}.0"] for name in FUNCTIONS},
        lambda rng: str(rng.randint(1, 3)),
        'read -r _ _ old _ <"src/$file"; cat "$here/variants/${old%.*}.$(((${old#*.} + a) % 4))"',
        f'{COMPILE} "$here/main.c" && read -r sum speed _ < <(./program) &&\n'
        '\t[ "$sum" = "$(<"$here/expected")" ] && echo "$speed" $(grep -ho "variant [a-z.0-9]*" src/*)',
        target=4,
        timed=True,
    ),
}

# One edit in six gains however long the run is, so that late candidates are as much work as early ones.
ENDLESS = Task(
    numbers(8, 0),
    lambda rng: f"{rng.gauss(-1, 1):.4f}",
    awk_edit('printf "%.4f", $1 + a'),
    awk_score("{ sum += $1 }", "sum", seconds=0),
    target=math.inf,
)
