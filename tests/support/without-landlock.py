"""Runs a command as on a kernel that has no Landlock.

Usage: without-landlock.py COMMAND...
"""

import ctypes
import errno
import os
import sys

ALLOW, FAIL, NO_NEW_PRIVILEGES = 0x7FFF0000, 0x50000, 3

seccomp = ctypes.CDLL("libseccomp.so.2")
seccomp.seccomp_init.restype = ctypes.c_void_p
rules = ctypes.c_void_p(seccomp.seccomp_init(ALLOW))
call = seccomp.seccomp_syscall_resolve_name(b"landlock_create_ruleset")
seccomp.seccomp_attr_set(rules, NO_NEW_PRIVILEGES, os.geteuid() != 0)
if seccomp.seccomp_rule_add(rules, FAIL | errno.ENOSYS, call, 0) or seccomp.seccomp_load(rules):
    sys.exit("cannot load the filter")
os.execvp(sys.argv[1], sys.argv[1:])
