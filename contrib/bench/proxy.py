#!/usr/bin/env python3.15
"""A 1 GB download by a role through the proxy, against the same over plain loopback.

The folder that holds git-agent must be first on PATH.
"""

import resource
import statistics
from pathlib import Path

from loopback import run_role, scratch_repository, server
from workbench import output

SIZE = 10**9
TIMES = 5
WAYS = {"plain HTTP": "", "CONNECT": "--proxytunnel"}


def download(host: str, option: str = "") -> str:
    report = "%{size_download} %{speed_download}"
    return f"curl -fsS {option} -o /dev/null -w '{report}' http://{host}/zeros/{SIZE}"


def speed(report: str) -> float:
    size, rate = report.split()
    if int(size) != SIZE:
        raise SystemExit(f"only {size} bytes arrived")
    return float(rate)


def compare(repo: Path, host: str, option: str) -> tuple[float, float]:
    flags = "--allow-domain", host, "--executor", f"{download(host, option)} >result"
    direct, proxied = [], []
    for _ in range(TIMES):
        direct.append(speed(output(repo, "sh", "-c", download(host))))
        proxied.append(speed(run_role(repo, *flags)))
    return statistics.median(direct), statistics.median(proxied)


def main() -> None:
    with scratch_repository() as repo, server("web-server.py", repo.parent) as host:
        for way, option in WAYS.items():
            direct, proxied = compare(repo, host, option)
            print(
                f"{way}: {proxied / direct:.2f} of direct "
                f"({proxied / 1e9:.2f} against {direct / 1e9:.2f} GB/s)"
            )
        largest = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
        print(f"largest process: {largest / 1024:.0f} MiB")


if __name__ == "__main__":
    main()
