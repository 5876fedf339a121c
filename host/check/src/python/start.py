"""Runs a file as `python FILE` would, with the packages beside it and no others."""

import os
import runpy
import site
import sys
import traceback

del sys.argv[0]
file = sys.argv[0]
# Numerical libraries start a thread for each core, and threads count as processes.
os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:2])
site.setquit()
site.addsitedir(os.path.abspath("site-packages"))
try:
    runpy.run_path(file, run_name="__main__")
except Exception as error:
    frames = error.__traceback__
    while frames and frames.tb_frame.f_code.co_filename != file:
        frames = frames.tb_next
    traceback.print_exception(type(error), error, frames)
    sys.exit(1)
