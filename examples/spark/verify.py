"""Checks the recipe on a standalone cluster on loopback, killing one of two workers midway.

Usage: verify.py TROMMEL
"""

import json
import os
import random
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

import pyspark
import trommel_spark
from pyspark.sql import SparkSession

LINES = 200_000
PARTITIONS = 16
LOOPBACK = "127.0.0.1"


def write_log(path: Path) -> None:
    chance = random.Random(7)
    with path.open("w", encoding="utf-8") as log:
        for number in range(LINES):
            item = chance.choice(["gravel", "sand", "façade stone"])
            paid = chance.choice(["paid", "open"])
            line = f"order {number} {chance.randrange(100, 99_999) / 100} {paid} {item}"
            log.write(f"torn {number}\n" if number % 997 == 0 else f"{line}\n")


def wait_until(condition: Callable[[], bool], what: str) -> None:
    deadline = time.monotonic() + 600
    while not condition():
        if time.monotonic() > deadline:
            sys.exit(f"gave up waiting for {what}")
        time.sleep(0.1)


def kill(process: subprocess.Popen[bytes]) -> None:
    """A worker's executor is in its process group, and dies with it."""
    if process.poll() is None:
        os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def start_cluster(work: Path, stack: ExitStack) -> tuple[str, subprocess.Popen[bytes]]:
    """Returns the master's URL and one of the workers."""

    def daemon(name: str, main: str, *arguments: str, ready: str) -> subprocess.Popen[bytes]:
        launcher = Path(pyspark.__file__).parent / "bin" / "spark-class"
        command = [str(launcher), f"org.apache.spark.deploy.{main}", "--host", LOOPBACK]
        log = work / f"{name}.log"
        process = subprocess.Popen(
            [*command, "--webui-port", "0", *arguments],
            stdout=stack.enter_context(log.open("wb")),
            stderr=subprocess.STDOUT,
            start_new_session=True,
        )
        stack.callback(kill, process)
        wait_until(lambda: ready in log.read_text(), name)
        return process

    with socket.create_server((LOOPBACK, 0)) as probe:
        port = probe.getsockname()[1]
    url = f"spark://{LOOPBACK}:{port}"
    daemon("master", "master.Master", "--port", str(port), ready="ALIVE")
    for name in ("first", "second"):
        resources = ["--cores", "1", "--memory", "1g", "--work-dir", str(work / name)]
        worker = daemon(name, "worker.Worker", *resources, url, ready="Successfully registered")
    return url, worker


def main(binary: str, work: Path, stack: ExitStack) -> None:
    log, extractor = work / "orders.log", work / "orders"
    write_log(log)
    shutil.copytree(Path(__file__).parent / "orders", extractor)

    def trommel(*arguments: str) -> str:
        command = [binary, "-C", str(work), *arguments]
        return subprocess.run(command, stdout=subprocess.PIPE, encoding="utf-8").stdout

    alone = trommel("extract", str(log), "--extractor", str(extractor), "--frozen").splitlines()
    expected = Counter(tuple(json.loads(line).values()) for line in alone)
    entries = json.loads(trommel("review", "--json"))["quarantine"]
    expected_quarantine = Counter((entry["input"], entry["error"]) for entry in entries)

    home = str(Path(pyspark.__file__).parent)
    os.environ.update(SPARK_HOME=home, SPARK_LOCAL_IP=LOOPBACK, PYSPARK_PYTHON=sys.executable)
    os.environ.update(SPARK_MASTER_OPTS="-Dspark.master.rest.enabled=false")
    url, victim = start_cluster(work, stack)
    builder = SparkSession.builder.master(url).config("spark.ui.enabled", "false")
    builder = builder.config("spark.sql.files.maxPartitionBytes", log.stat().st_size // PARTITIONS)
    builder = builder.config("spark.scheduler.minRegisteredResourcesRatio", 1)
    spark = stack.enter_context(builder.config("spark.cores.max", 2).getOrCreate())
    records, quarantined = trommel_spark.extract(spark.read.text(str(log)), str(extractor), binary)

    tracker = spark.sparkContext.statusTracker()

    def tasks_done() -> int:
        stages = map(tracker.getStageInfo, tracker.getActiveStageIds())
        return sum(stage.numCompletedTasks for stage in stages if stage)

    with ThreadPoolExecutor() as pool:
        collected = pool.submit(records.collect)
        wait_until(lambda: collected.done() or tasks_done() >= 4, "the first tasks")
        done = tasks_done()
        if collected.done():
            collected.result()
            sys.exit("the job ended before a worker could be killed")
        kill(victim)
        actual = Counter(map(tuple, collected.result()))
    actual_quarantine = Counter(map(tuple, quarantined.collect()))

    print(f"killed a worker after {done} tasks")
    print(f"records: {actual.total()} on Spark, {expected.total()} alone")
    print(f"quarantined: {actual_quarantine.total()} on Spark, {expected_quarantine.total()} alone")
    if expected.total() + expected_quarantine.total() != LINES:
        sys.exit("the single-machine run lost lines")
    if (actual, actual_quarantine) != (expected, expected_quarantine):
        sys.exit("the results differ")
    print("the results are equal")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, ExitStack() as cleanup:
        main(str(Path(sys.argv[1]).resolve()), Path(scratch), cleanup)
