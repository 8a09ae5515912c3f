"""Runs a command on a terminal, and prints the lines that are left on the screen."""

import os
import pty
import sys
from pathlib import Path

child, terminal = pty.fork()
if child == 0:
    os.execvp(sys.argv[1], sys.argv[1:])
written = b""
try:
    while block := os.read(terminal, 4096):
        written += block
        if b"done" in written:
            Path("seen").touch()
except OSError:  # the command has ended
    pass
for line in written.decode().split("\n"):
    shown = ""
    for part in line.split("\r"):
        shown = part + shown[len(part):]
    print(f"[{shown.rstrip()}]")
sys.exit(os.waitpid(child, 0)[1] != 0)
