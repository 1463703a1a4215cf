"""Times the Python package beside `pandas.read_xml`, and its Spark source beside Spark's own.

    pip install . lxml pandas pyarrow pyspark psutil
    python bench/frames.py pandas readings [--megabytes 100] [--runs 5]
    python bench/frames.py spark readings|shipments [--megabytes 100] [--runs 5] [--cores 2]

Both sides read the same generated files into the same columns, which are compared. Runs alternate,
and the best of each side counts.
"""

from __future__ import annotations

import argparse
import os
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

import psutil

import inputs
import timing
import xmlstep

if TYPE_CHECKING:
    from pyspark.sql import DataFrame


@dataclass
class Shape:
    records: inputs.Shape
    location: str
    # Each column's position and type.
    fields: dict[str, tuple[str, str]]
    # For Spark's source, which cannot flatten: a column is then selected by its position.
    spark_schema: str


SHAPES = {
    "readings": Shape(
        inputs.READINGS,
        "data/reading",
        {name: (at, kind) for name, at, kind in inputs.READING_FIELDS},
        "_id long, _value double, _meter string, _at string, _fault string, _site string",
    ),
    "shipments": Shape(
        inputs.SHIPMENTS,
        "data/shipment",
        {name: (at, kind) for name, at, kind in inputs.SHIPMENT_FIELDS} | {"weight": ("weight/text()", "Number")},
        "_no long, _mode string, sent string, to struct<firm: string, town: string>,"
        " weight struct<_VALUE: double, _unit: string>, pieces long, insured boolean, remark string",
    ),
}
# Spark's source cannot cut a file, so there are several.
RECORDS_PER_FILE = 100_000


@dataclass(order=True)
class Cost:
    wall: float
    cpu: float


def cpu_seconds() -> float:
    """Of this process and all that it has started, which takes in Spark's JVM and Python workers."""
    total = 0.0
    for process in [psutil.Process(), *psutil.Process().children(recursive=True)]:
        try:
            total += sum(process.cpu_times()[:4])
        except psutil.NoSuchProcess:
            pass  # It has ended, and its time is now its parent's.
    return total


def measure(job: Callable[[], object]) -> Cost:
    cpu, start = cpu_seconds(), time.perf_counter()
    job()
    return Cost(time.perf_counter() - start, cpu_seconds() - cpu)


def compare(jobs: dict[str, Callable[[], object]], runs: int) -> None:
    """The first job is the peer's."""
    rounds = [[measure(job) for job in jobs.values()] for _ in range(runs)]
    best = [min(costs) for costs in zip(*rounds, strict=True)]
    print(f"{'':32}{'wall s':>8}{'CPU s':>8}{'wall ratio':>12}{'CPU ratio':>11}")
    for name, cost in zip(jobs, best, strict=True):
        print(f"{name:32}{cost.wall:8.2f}{cost.cpu:8.2f}{best[0].wall / cost.wall:12.1f}{best[0].cpu / cost.cpu:11.1f}")


def beside_pandas(files: list[Path], step: Path, runs: int) -> None:
    import pandas

    def theirs() -> pandas.DataFrame:
        return pandas.concat([pandas.read_xml(file, xpath="./reading") for file in files], ignore_index=True)

    def ours(threads: int) -> pandas.DataFrame:
        return pandas.DataFrame.from_arrow(xmlstep.read(files, step=step, threads=threads))

    pandas.testing.assert_frame_equal(ours(0), theirs(), check_like=True)
    jobs: dict[str, Callable[[], object]] = {
        "pandas.read_xml": theirs,
        "xmlstep, step, 1 thread": lambda: ours(1),
        "xmlstep, step, all cores": lambda: ours(0),
        "xmlstep, discovery, all cores": lambda: pandas.DataFrame.from_arrow(xmlstep.read(files)),
    }
    compare(jobs, runs)


def beside_spark(shape: Shape, files: list[Path], step: Path, runs: int, cores: int) -> None:
    from pyspark.sql import SparkSession, functions

    os.environ.update(SPARK_LOCAL_IP="127.0.0.1", PYSPARK_PYTHON=sys.executable)
    settings = {"spark.ui.enabled": "false", "spark.ui.showConsoleProgress": "false", "spark.driver.memory": "2g"}
    spark = SparkSession.builder.master(f"local[{cores}]").config(map=dict(settings)).getOrCreate()
    paths = [str(file) for file in files]
    columns = [at.replace("@", "_").replace("/", ".").replace("text()", "_VALUE") for at, _ in shape.fields.values()]

    def theirs() -> DataFrame:
        reader = spark.read.format("xml").options(rowTag=shape.location.split("/")[-1], ignoreSurroundingSpaces=False)
        return reader.schema(shape.spark_schema).load(paths).select(*columns).toDF(*shape.fields)

    def ours() -> DataFrame:
        return spark.read.format("xmlstep").option("step", str(step)).load(paths)

    def digest(frame: DataFrame) -> object:
        hashes = functions.xxhash64(*shape.fields).cast("decimal(38)")
        return frame.dtypes, frame.select(functions.count("*"), functions.sum(hashes)).collect()

    def drain(frame: DataFrame) -> None:
        frame.write.format("noop").mode("overwrite").save()

    # This also warms up both sides.
    if (own := digest(ours())) != (other := digest(theirs())):
        sys.exit(f"the rows differ:\n{own}\n{other}")
    compare({"Spark's XML source": lambda: drain(theirs()), "xmlstep": lambda: drain(ours())}, runs)
    spark.stop()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("peer", choices=["pandas", "spark"])
    parser.add_argument("shape", choices=SHAPES)
    parser.add_argument("--megabytes", type=int, default=100)
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--cores", type=int, default=os.cpu_count(), help="for Spark")
    args = parser.parse_args()
    if args.peer == "pandas" and args.shape != "readings":
        parser.error("pandas.read_xml cannot read nested values")
    shape = SHAPES[args.shape]
    records = replace(shape.records, name=f"{args.shape}-in-files", records_per_file=RECORDS_PER_FILE)
    files = sorted(records.write(args.megabytes * 10**6).iterdir())
    print(f"{len(files)} file(s), {sum(file.stat().st_size for file in files) / 1e6:.0f} MB", flush=True)
    fields = [(name, at, kind) for name, (at, kind) in shape.fields.items()]
    with tempfile.TemporaryDirectory() as scratch:
        step = timing.write_step(Path(scratch), inputs.xml(shape.location, fields))
        if args.peer == "pandas":
            beside_pandas(files, step, args.runs)
        else:
            beside_spark(shape, files, step, args.runs, args.cores)


if __name__ == "__main__":
    main()
