#!/usr/bin/env python3.15
"""usage: complete.py LINE SHELL...

Types LINE and a tab at a shell whose prompt is "ready:", and prints what the line became.
"""

import os
import pty
import re
import signal
import sys


def read_until(terminal, pattern):
    seen = b""
    while not (match := re.search(pattern, seen)):
        seen += os.read(terminal, 4096)
    return match


signal.alarm(60)
pid, terminal = pty.fork()
if not pid:
    os.execvpe(sys.argv[2], sys.argv[2:], os.environ | {"TERM": "vt100"})
read_until(terminal, rb"ready:")
os.write(terminal, sys.argv[1].encode() + b"\t\x01printf '%s=' became; echo \n")
print(read_until(terminal, rb"became=(.*)\r\n").group(1).decode())
os.kill(pid, signal.SIGKILL)
os.waitpid(pid, 0)
