"""Log lines to validated JSON Lines, with the extractor in Monty. Usage: lines_monty.py LOG"""

import sys
from itertools import islice
from pathlib import Path

from lines_cpython import write
from pydantic_monty import Monty

# Lines go in batches, so that the trip to the worker is not what is measured.
BATCH = 2000

with Monty() as pool, pool.checkout() as session, open(sys.argv[1], encoding="utf-8") as log:
    session.feed_run(Path(__file__).with_name("hdfs.py").read_text("utf-8"))
    while lines := [line.rstrip("\n") for line in islice(log, BATCH)]:
        write(session.feed_run("[extract(line) for line in lines]", inputs={"lines": lines}))
