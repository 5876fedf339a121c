"""Types at `trommel agent` on a pseudo-terminal. The arguments alternate: await, then type."""

import os
import pty
import signal
import sys

signal.alarm(300)
child, terminal = pty.fork()
if child == 0:
    os.execve(sys.argv[1], [sys.argv[1], "agent"], os.environ | {"TERM": "xterm"})
seen = b""
for awaited, typed in zip(sys.argv[2::2], sys.argv[3::2], strict=True):
    while awaited.encode() not in seen:
        seen += os.read(terminal, 4096)
    seen = seen.partition(awaited.encode())[2]
    os.write(terminal, typed.encode())
sys.exit(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))
