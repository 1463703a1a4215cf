#!/usr/bin/env python3
"""Times every feature on a small and a large input, through the command line and the preview.

    bench/features.py target/release/xmlstep [--megabytes 200] [-k WORD]

With --scale it shows instead how time and memory grow from 100 MB to 1 GB.
"""

from __future__ import annotations

import argparse
import tempfile
from dataclasses import dataclass
from pathlib import Path

import inputs
from inputs import SHIPMENT_FIELDS, Shape, fields, xml
from timing import cost, size, write_step

SMALL = 10_000
XSD = """<schema xmlns="http://www.w3.org/2001/XMLSchema" xmlns:s="http://www.w3.org/2001/XMLSchema">
<element name="data"><complexType><sequence>
  <s:element xmlns="" ref="shipment" maxOccurs="unbounded"/>
</sequence></complexType></element>
<element name="shipment"><complexType><sequence>
  <element name="sent" type="date"/>
  <element name="to"><complexType><sequence>
    <element name="firm" type="string"/><element name="town" type="string"/>
  </sequence></complexType></element>
  <element name="weight"><complexType><simpleContent>
    <extension base="decimal"><attribute name="unit" type="string"/></extension>
  </simpleContent></complexType></element>
  <element name="pieces" type="int"/><element name="insured" type="boolean"/>
  <element name="remark" type="string" minOccurs="0"/>
</sequence><attribute name="no" type="int"/><attribute name="mode" type="string"/></complexType></element>
</schema>"""


@dataclass(frozen=True)
class Case:
    name: str
    shape: Shape
    # The keys of a step to run, or else a command to which the input is added.
    step: str = ""
    command: str = "run -o out.arrow"
    gzipped: bool = False
    # Slow cases get this share of the large size.
    share: float = 1
    scales: bool = False


SHIPMENTS = xml("data/shipment", SHIPMENT_FIELDS)
KETTLE = [
    (name, ", ".join(f"A={p[1:]}/1" if p[0] == "@" else f"E={p}/1" for p in at.split("/")), kind)
    for name, at, kind in SHIPMENT_FIELDS
]
ITEM = [("code", "@code", "String"), ("label", "label", "String"), ("count", "count", "Integer")]
ITEMS = f'tables: [(name: "items", location: "{{}}", {fields(ITEM)})]'
ANCESTORS = [("no", "../@no", "Integer"), ("owner", "../owner", "String"), ("sum", "../sum", "Integer")]
MASKS = [
    ("amount", "amount", 'Decimal, format: "#,##0.00 ¤", decimal: ",", group: ".", currency: "€"'),
    ("due", "due", 'Date, format: "dd.MM.yyyy"'),
    ("paid", "paid", "Instant"),
]
COLUMNS = xml("data/row", [(f"c{n}", f"c{n}", "Integer") for n in range(500)])
FLAT = [("no", "1", "Integer"), ("firm", "2", "String"), ("amount", "3", "Number"), ("remark", "4", "String")]
CELLS = 'content: Delimited(delimiter: "\\t", header: true), operations: [{}]'

CASES = [
    Case("to Arrow", inputs.SHIPMENTS, SHIPMENTS, scales=True),
    *(
        Case(f"to {kind}", inputs.SHIPMENTS, SHIPMENTS, f"run -o out.{kind}")
        for kind in ("csv", "tsv", "jsonl", "json", "parquet", "xml", "sqlite")
    ),
    Case("to xlsx", inputs.SHIPMENTS, SHIPMENTS, "run -o out.xlsx", share=0.25),
    Case("discover", inputs.SHIPMENTS, command="discover"),
    Case("convert", inputs.SHIPMENTS, command="convert -o out.arrow", scales=True),
    Case("convert, child tables", inputs.BATCHES, command="convert --location data/batch -o out.arrow", scales=True),
    Case("convert, ../ fields", inputs.BATCHES, command="convert --location data/batch/item -o out.arrow", scales=True),
    Case("validate", inputs.SHIPMENTS, command="validate"),
    Case("validate with XSD", inputs.SHIPMENTS, command="validate --xsd shipments.xsd", share=0.25),
    Case("attributes", inputs.READINGS, xml("data/reading", inputs.READING_FIELDS)),
    Case("long text", inputs.REPORTS, xml("data/report", inputs.REPORT_FIELDS)),
    Case("Kettle's positions", inputs.SHIPMENTS, xml("data/shipment", KETTLE)),
    Case(
        "// positions",
        inputs.SHIPMENTS,
        xml("//shipment", [(n, at if at[0] == "@" else f".//{at}", t) for n, at, t in SHIPMENT_FIELDS]),
    ),
    Case("type Xml", inputs.SHIPMENTS, xml("data/shipment", [("all", ".", "Xml")])),
    Case("with rejects", inputs.SHIPMENTS, SHIPMENTS, "run -o out.arrow -o rejects=out.bad.csv", scales=True),
    Case("masks and dates", inputs.PAYMENTS, xml("data/payment", MASKS)),
    Case(
        "child tables",
        inputs.BATCHES,
        xml("data/batch", [("no", "@no", "Integer")]) + ", " + ITEMS.format("item"),
        scales=True,
    ),
    Case(
        "children of one row",
        inputs.BATCHES,
        xml("data", [("checked", "checked", "String")]) + ", " + ITEMS.format("batch/item"),
        scales=True,
    ),
    Case(
        "lists",
        inputs.BATCHES,
        xml("data/batch", [(name, f"item/{at}", f"{kind}, many: List") for name, at, kind in ITEM]),
    ),
    Case("../ fields", inputs.BATCHES, xml("data/batch/item", ITEM + ANCESTORS), scales=True),
    Case(
        "a value after all rows",
        inputs.BATCHES,
        xml("data/batch/item", [*ITEM, ("checked", "/data/checked", "String")]),
        scales=True,
    ),
    Case("predicates", inputs.PAIRS, xml("data/row", [(f"k{n}", f"field[@name='k{n}']", "String") for n in range(20)])),
    Case("// rows, ../ fields", inputs.BATCHES, xml("//item", ITEM + ANCESTORS)),
    Case(
        "rows that nest",
        inputs.PARTS,
        xml("//part", [*ITEM[1:], ("no", "@no", "Integer"), ("in", "../@no", "Integer")]),
        scales=True,
    ),
    Case(
        "XPath, a union", inputs.SHIPMENTS, xml("data/shipment", [*SHIPMENT_FIELDS, ("any", "remark | memo", "String")])
    ),
    Case(
        "XPath, in the row",
        inputs.SHIPMENTS,
        xml("data/shipment", [*SHIPMENT_FIELDS, ("each", "weight div pieces", "Number")]),
        scales=True,
    ),
    Case("XPath, choosing rows", inputs.SHIPMENTS, xml("data/shipment[pieces > 3]", SHIPMENT_FIELDS)),
    Case(
        "XPath, in the parent",
        inputs.BATCHES,
        xml("data/batch/item", [*ITEM, ("share", "count div sum(../item/count)", "Number")]),
        scales=True,
    ),
    Case(
        "XPath, attributes as rows",
        inputs.READINGS,
        xml("data/reading/@*", [("id", "../@id", "Integer"), ("name", "name()", "String"), ("value", ".", "String")]),
    ),
    Case("500 columns", inputs.WIDE, COLUMNS),
    Case("sparse rows", inputs.SPARSE, COLUMNS),
    Case(
        "sparse attributes",
        inputs.SPARSE_ATTRIBUTES,
        xml("data/row", [(f"c{n}", f"@c{n}", "Integer") for n in range(40)]),
    ),
    Case("CDATA", inputs.PAGES, xml("data/page", [("title", "title", "String"), ("html", "html", "String")])),
    Case("markup that never repeats", inputs.NOVELTIES, xml("data/row", [("v", "v", "Integer")])),
    Case("UTF-16", inputs.UTF_16, SHIPMENTS),
    Case("gzip", inputs.SHIPMENTS, SHIPMENTS, gzipped=True),
    Case("small files", inputs.SMALL_FILES, SHIPMENTS),
    Case("delimited", inputs.LINES, f"content: Delimited(header: true), {fields(FLAT)}"),
    Case("fixed width", inputs.CARDS, f'content: FixedWidth(columns: "1,9,39,49"), {fields(FLAT)}'),
    Case("ToXml", inputs.LINES, 'content: Delimited(header: true), operations: [ToXml(column: "xml")]'),
    Case(
        "Parse",
        inputs.CELLS,
        CELLS.format(f'Parse(column: "doc", location: "shipment", {fields(SHIPMENT_FIELDS[1:])})'),
    ),
    Case(
        "Extract",
        inputs.CELLS,
        CELLS.format('Extract(column: "doc", ports: [(name: "to", nodes: ["shipment/to"])])'),
        "run -o out.arrow -o to=out.to.arrow",
    ),
    Case(
        "Validate", inputs.CELLS, CELLS.format('Validate(checks: [(column: "doc", xsd: "shipments.xsd")])'), share=0.25
    ),
]


def command(case: Case, binary: Path, scratch: Path, length: int) -> tuple[list[object], int]:
    """The command for an input of about `length` bytes, and how many it has before compression."""
    folder = case.shape.write(length)
    source = inputs.gzipped(folder) if case.gzipped else folder
    step = [write_step(scratch, case.step), "-i"] if case.step else []
    return [binary, *case.command.split(), *step, source], size(folder)


def table(cases: list[Case], options: argparse.Namespace, scratch: Path) -> None:
    print("| Feature | 10 KB, ms | One thread, MB/s | Two threads, MB/s | MB a CPU second | Peak MB | Preview, ms |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    for case in cases:
        small = cost(command(case, options.binary, scratch, SMALL)[0], scratch, 3 * options.runs)
        large, length = command(case, options.binary, scratch, int(options.megabytes * 1e6 * case.share))
        one, two = (cost([*large, "--threads", threads], scratch, options.runs) for threads in (1, 2))
        preview = [options.binary, "preview", "-n", 1000, *large[-3:]]
        shown = f"{cost(preview, scratch, options.runs).seconds * 1e3:.0f}" if case.step else ""
        speeds = " | ".join(
            f"{length / 1e6 / max(seconds, 1e-3):,.0f}" for seconds in (one.seconds, two.seconds, one.cpu_seconds)
        )
        print(
            f"| {case.name} | {small.seconds * 1e3:.1f} | {speeds} | {max(one.peak_mb, two.peak_mb):.0f} | {shown} |",
            flush=True,
        )


def scale(cases: list[Case], options: argparse.Namespace, scratch: Path) -> None:
    print("| Feature | 100 MB, s | 1 GB, s | Ratio | Peak MB at 100 MB | Peak MB at 1 GB |")
    print("|---|--:|--:|--:|--:|--:|")
    for case in (case for case in cases if case.scales):
        a, b = (cost(command(case, options.binary, scratch, 10**power)[0], scratch, options.runs) for power in (8, 9))
        times = f"{a.seconds:.2f} | {b.seconds:.2f} | {b.seconds / a.seconds:.1f}"
        print(f"| {case.name} | {times} | {a.peak_mb:.0f} | {b.peak_mb:.0f} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("binary", type=lambda path: Path(path).resolve())
    parser.add_argument("--megabytes", type=int, default=200)
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--scale", action="store_true")
    parser.add_argument("-k", action="append", help="only the features whose names hold this (repeatable)")
    options = parser.parse_args()
    cases = [case for case in CASES if any(word in case.name for word in options.k or [""])]
    with tempfile.TemporaryDirectory() as scratch:
        Path(scratch, "shipments.xsd").write_text(XSD)
        (scale if options.scale else table)(cases, options, Path(scratch))


if __name__ == "__main__":
    main()
