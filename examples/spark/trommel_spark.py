"""Runs a saved trommel extractor over a Spark DataFrame of lines.

    lines = spark.read.text("s3a://logs/2026/*")
    records, quarantined = trommel_spark.extract(lines, "extractors/orders-lines")

The executors need neither trommel nor a compiler, only the driver's operating system and processor.
"""

import json
import os
import shutil
import subprocess
import tarfile
import tempfile
import uuid
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from pyspark import SparkFiles, StorageLevel
from pyspark.sql import DataFrame, Row, functions, types

NEEDS_ATTENTION = 3
SCALARS: dict[str, types.DataType] = {
    "integer": types.LongType(),
    "number": types.DoubleType(),
    "boolean": types.BooleanType(),
}

Outcome = tuple[str | None, str | None, str | None]
"""A record as JSON; or else an input and its error."""


def extract(
    lines: DataFrame, extractor: str, binary: str = "trommel", allow_drift: bool = False
) -> tuple[DataFrame, DataFrame]:
    """Returns the records of the first column of `lines`, and the quarantined inputs with errors.

    The job fails if nearly all of a partition does, or if a field drifts and that is not allowed.
    """
    spark = lines.sparkSession
    program = shutil.which(binary)
    if program is None:
        raise FileNotFoundError(f"`{binary}` is not a program")
    bundle = f"trommel-{uuid.uuid4().hex}.tar"
    # Executors that start later still fetch it, so it must outlive this call.
    archive = Path(SparkFiles.getRootDirectory(), "trommel", bundle)
    archive.parent.mkdir(exist_ok=True)
    with tarfile.open(archive, "w", dereference=True) as tar:
        tar.add(program, "trommel")
        tar.add(extractor, "extractor")
    spark.sparkContext.addArchive(str(archive))
    spark.sparkContext.addPyFile(__file__)

    rows = lines.rdd.mapPartitions(lambda rows: _run(rows, bundle, allow_drift))
    outcomes = spark.createDataFrame(rows, "record string, input string, error string")
    # Both results come from one pass.
    outcomes = outcomes.persist(StorageLevel.MEMORY_AND_DISK)
    schema = json.loads(Path(extractor, "schema.json").read_text(encoding="utf-8"))
    parsed = functions.from_json("record", _struct(schema)).alias("record")
    records = outcomes.where("record is not null").select(parsed).select("record.*")
    return records, outcomes.where("record is null").select("input", "error")


def _run(rows: Iterable[Row], bundle: str, allow_drift: bool) -> Iterator[Outcome]:
    shipped = Path(SparkFiles.get(bundle)).resolve()
    # Spark unpacks an archive without its permissions.
    (shipped / "trommel").chmod(0o755)
    with tempfile.TemporaryDirectory() as scratch:
        work = Path(scratch)
        with (work / "partition").open("w", encoding="utf-8", newline="") as partition:
            partition.writelines(f"{row[0]}\n" for row in rows if row[0] is not None)

        def trommel(*arguments: str) -> str:
            folders = {"TROMMEL_HOME": scratch, "TROMMEL_CACHE": str(shipped / "cache")}
            command = [str(shipped / "trommel"), "-C", scratch, *arguments]
            ran = subprocess.run(
                command, env=os.environ | folders, capture_output=True, encoding="utf-8"
            )
            if ran.returncode not in (0, NEEDS_ATTENTION):
                raise RuntimeError(ran.stderr)
            return ran.stdout

        extractor = ["--extractor", str(shipped / "extractor"), "--frozen", "--jobs", "1"]
        trommel("extract", "partition", *extractor, "--out", "out.jsonl", "--report", "report.json")
        report = json.loads((work / "report.json").read_text(encoding="utf-8"))
        drift = [entry["message"] for entry in report["drift"] if entry["field"]]
        if drift and not allow_drift:
            raise RuntimeError(f"the source has drifted: {'; '.join(drift)}")

        with (work / "out.jsonl").open(encoding="utf-8") as records:
            yield from ((record, None, None) for record in records)
        for entry in json.loads(trommel("review", "--json"))["quarantine"]:
            yield None, entry["input"], entry["error"]


def _struct(schema: dict[str, Any]) -> types.StructType:
    """Scalars get their own type. Lists and objects stay JSON text."""
    fields = []
    for name, declared in schema["properties"].items():
        listed = [choice.get("type") for choice in declared.get("anyOf", [declared])]
        names = {it for each in listed for it in (each if isinstance(each, list) else [each])}
        [only] = names - {"null"} if len(names - {"null"}) == 1 else ["string"]
        fields.append(types.StructField(name, SCALARS.get(only, types.StringType())))
    return types.StructType(fields)
