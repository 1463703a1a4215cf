#!/usr/bin/env python3
"""Times xmlstep beside xml2arrow, lxml and pandas on the same job, and draws the chart.

    pip install xml2arrow lxml pandas pyarrow
    cargo build --release --bins --examples
    bench/peers.py target/release/xmlstep [--megabytes 200] [--chart docs/images/speed.svg]

The job is a folder of XML in and one Arrow file out, and the tables are compared before a time
counts. xmlstep is timed as a whole process; the peers are not charged for starting Python.
"""

from __future__ import annotations

import argparse
import statistics
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
import pyarrow as pa
from lxml import etree  # type: ignore[import-untyped]
from xml2arrow import XmlToArrowParser

import inputs
from timing import cost, size, write_step

TYPES = {"String": "Utf8", "Integer": "Int64", "Number": "Float64", "Boolean": "Boolean"}
ARROW = {"String": pa.string(), "Integer": pa.int64(), "Number": pa.float64(), "Boolean": pa.bool_()}


@dataclass(frozen=True)
class Job:
    shape: inputs.Shape
    row: str
    fields: inputs.Fields

    def schema(self) -> pa.Schema:
        return pa.schema([(name, ARROW[kind]) for name, _, kind in self.fields])


JOBS = [
    Job(inputs.SHIPMENTS, "shipment", inputs.SHIPMENT_FIELDS),
    Job(inputs.READINGS, "reading", inputs.READING_FIELDS),
    Job(inputs.REPORTS, "report", inputs.REPORT_FIELDS),
    Job(inputs.SMALL_FILES, "shipment", inputs.SHIPMENT_FIELDS),
]


def with_xml2arrow(job: Job, files: list[Path]) -> pa.Table:
    fields = [
        f'{{name: "{name}", xml_path: "/data/{job.row}/{at}", data_type: {TYPES[kind]}, nullable: true}}'
        for name, at, kind in job.fields
    ]
    with tempfile.NamedTemporaryFile("w", suffix=".yaml") as config:
        config.write(f"tables: [{{name: rows, xml_path: /data, levels: [], fields: [{', '.join(fields)}]}}]")
        config.flush()
        parser = XmlToArrowParser(config.name)
    return pa.Table.from_batches([parser.parse(str(file))["rows"] for file in files]).combine_chunks()


def with_lxml(job: Job, files: list[Path]) -> pa.Table:
    places = [(path.rstrip("/") or ".", key) for path, _, key in (at.partition("@") for _, at, _ in job.fields)]
    columns: list[list[str | None]] = [[] for _ in places]
    for file in files:
        for _, row in etree.iterparse(str(file), tag=job.row):
            for (path, key), column in zip(places, columns, strict=True):
                column.append(row.find(path).get(key) if key else row.findtext(path))
            row.getparent().remove(row)
    return pa.table([pa.array(column, pa.string()) for column in columns], job.schema().names).cast(job.schema())


def with_pandas(job: Job, files: list[Path]) -> pa.Table:
    """Its streaming mode finds nested values by their last name, which is each field's name here."""
    names = job.schema().names
    frames = [pd.read_xml(file, iterparse={job.row: names}, dtype=str) for file in files]
    return pa.Table.from_pandas(pd.concat(frames)[names], preserve_index=False).cast(job.schema())


def time_peer(peer: Callable[[Job, list[Path]], pa.Table], job: Job, folder: Path, scratch: Path, runs: int) -> float:
    ours, times = pa.ipc.open_file(scratch / "out.arrow").read_all(), []
    for _ in range(runs):
        start = time.perf_counter()
        table = peer(job, sorted(folder.iterdir()))
        with pa.ipc.new_file(str(scratch / "peer.arrow"), table.schema) as out:
            out.write_table(table)
        times.append(time.perf_counter() - start)
        (scratch / "peer.arrow").unlink()
    if not table.cast(job.schema()).equals(ours.cast(job.schema())):
        raise SystemExit(f"{job.shape.name}: {peer.__name__} gives another table")
    return min(times)


def chart(speeds: dict[str, float]) -> str:
    lines = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 720 {34 * len(speeds) + 20}" font-family="sans-serif"',
        ' font-size="14" role="img"><title>Megabytes of XML a second</title>',
        '<rect width="100%" height="100%" rx="6" fill="#fff"/>',
    ]
    for index, (name, speed) in enumerate(speeds.items()):
        top, width = 14 + 34 * index, max(2, 440 * speed / max(speeds.values()))
        colour = "#2f6fde" if name.startswith("xmlstep") else "#9aa3b0"
        lines += [
            f'<text x="166" y="{top + 17}" text-anchor="end">{name}</text>',
            f'<rect x="176" y="{top}" width="{width:.0f}" height="24" rx="3" fill="{colour}"/>',
            f'<text x="{184 + width:.0f}" y="{top + 17}">{speed:,.0f} MB/s</text>',
        ]
    return "\n".join([*lines, "</svg>\n"])


def yardsticks(binary: Path, length: int, scratch: Path) -> None:
    """Two inputs that no reader can learn its way through, each beside the least that reading it takes."""
    packed, novel = inputs.gzipped(inputs.SHIPMENTS.write(length)), min(inputs.NOVELTIES.write(length).iterdir())
    step = write_step(scratch, inputs.xml("data/shipment", inputs.SHIPMENT_FIELDS))
    ours = cost([binary, "run", step, "-i", packed, "-o", "out.arrow"], scratch, 3).seconds
    alone = cost([binary.parent / "examples/yardstick", packed], scratch, 3).seconds
    tool = cost(["gzip", "-t", packed], scratch, 3).seconds
    print(f"\nGzipped input takes {ours / alone:.2f} times as long as zlib-rs alone, and {ours / tool:.2f} as gzip -t.")
    step = write_step(scratch, inputs.xml("data/row", [("v", "v", "Integer")]))
    ours = cost([binary, "run", step, "-i", novel, "-o", "out.arrow", "--threads", 1], scratch, 3).seconds
    alone = cost([binary.parent / "examples/yardstick", novel], scratch, 3).seconds
    print(f"Markup that never repeats runs at {alone / ours:.2f} times the speed of bare quick-xml events.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("binary", type=lambda path: Path(path).resolve())
    parser.add_argument("--megabytes", type=int, default=200)
    parser.add_argument("--chart", type=Path)
    options = parser.parse_args()
    pa.set_cpu_count(1)
    tools = ["xmlstep, two threads", "xmlstep, one thread", "xml2arrow", "lxml", "pandas"]
    print("| MB/s | " + " | ".join(tools) + " |\n|---|" + "--:|" * len(tools))
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        for job in JOBS:
            source = job.shape.write(options.megabytes * 10**6)
            run = [options.binary, "run", write_step(scratch, inputs.xml(f"data/{job.row}", job.fields)), "-i", source]
            times = [cost([*run, "-o", "out.arrow", "--threads", threads], scratch, 5).seconds for threads in (2, 1)]
            peers = [(with_xml2arrow, 5), (with_lxml, 1), (with_pandas, 1)]
            times += [time_peer(peer, job, source, scratch, runs) for peer, runs in peers]
            rows.append([size(source) / 1e6 / seconds for seconds in times])
            print(f"| {job.shape.name} | " + " | ".join(f"{speed:,.0f}" for speed in rows[-1]) + " |", flush=True)
        means = [statistics.geometric_mean(column) for column in zip(*rows, strict=True)]
        print("| Geometric mean | " + " | ".join(f"{speed:,.0f}" for speed in means) + " |")
        if options.chart:
            options.chart.write_text(chart(dict(zip(tools, means, strict=True))))
        yardsticks(options.binary, options.megabytes * 10**6, scratch)


if __name__ == "__main__":
    main()
