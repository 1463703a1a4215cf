"""Times Validate, Extract, Parse and whole-file validation beside lxml.

    python bench/operations.py target/release/xmlstep [--cells 200000] [--runs 3]

Both sides read the same file and write the same CSV, which is compared before a time counts.
Needs lxml, and `xmllint` on the path for the last comparison.
"""

from __future__ import annotations

import argparse
import csv
import filecmp
import os
import random
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from lxml import etree  # type: ignore[import-untyped]

SCHEMA = """<xs:schema xmlns:xs="http://www.w3.org/2001/XMLSchema">
<xs:element name="parcels"><xs:complexType><xs:sequence>
  <xs:element ref="parcel" maxOccurs="unbounded"/>
</xs:sequence></xs:complexType></xs:element>
<xs:element name="parcel"><xs:complexType><xs:sequence>
  <xs:element name="sent" type="xs:date"/>
  <xs:element name="to"><xs:complexType><xs:sequence>
    <xs:element name="name" type="xs:string"/><xs:element name="town" type="xs:string"/>
    <xs:element name="postcode"><xs:simpleType><xs:restriction base="xs:string">
      <xs:pattern value="[0-9]{4}"/></xs:restriction></xs:simpleType></xs:element>
  </xs:sequence></xs:complexType></xs:element>
  <xs:element name="item" maxOccurs="unbounded"><xs:complexType><xs:sequence>
    <xs:element name="title" type="xs:string"/><xs:element name="count" type="xs:positiveInteger"/>
    <xs:element name="value" type="xs:decimal"/>
  </xs:sequence></xs:complexType></xs:element>
</xs:sequence><xs:attribute name="no" type="xs:int" use="required"/></xs:complexType></xs:element>
</xs:schema>"""

OPERATIONS = {
    "validate": 'Validate(checks: [(column: "doc", xsd: "parcels.xsd")])',
    "extract": 'Extract(column: "doc", ports: [(name: "aside", nodes: ["parcel/to"])])',
    "parse": """Parse(column: "doc", location: "parcel/item", fields: [
        (name: "no", position: "../@no", type: Integer), (name: "town", position: "../to/town"),
        (name: "title", position: "title"), (name: "count", position: "count", type: Integer)])""",
}


def parcels(count: int, invalid_share: float) -> Iterator[str]:
    chance = random.Random(1)
    for number in range(count):
        items = "".join(
            f"<item><title>Volume {chance.randrange(999)} &amp; notes</title><count>{chance.randint(1, 9)}</count>"
            f"<value>{chance.randrange(9999) / 100:.2f}</value></item>"
            for _ in range(chance.randint(1, 4))
        )
        postcode = "none" if chance.random() < invalid_share else chance.randint(1000, 9999)
        yield (
            f'<parcel no="{number}"><sent>2026-03-{chance.randint(1, 28):02}</sent><to><name>Reader {number}</name>'
            f"<town>Town {chance.randrange(500)}</town><postcode>{postcode}</postcode></to>{items}</parcel>"
        )


Write = Callable[[list[object]], object]


@contextmanager
def output(path: str, header: list[object]) -> Iterator[Write]:
    with open(path, "w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(header)
        yield writer.writerow


def cells() -> Iterator[list[str]]:
    with open("cells.csv", newline="", encoding="utf-8") as file:
        reader = csv.reader(file)
        next(reader)
        yield from reader


def lxml_validate() -> None:
    schema = etree.XMLSchema(file="parcels.xsd")
    with output("peer.csv", ["id", "doc"]) as valid, output("peer-aside.csv", ["id", "doc", "error"]) as invalid:
        for key, cell in cells():
            if schema.validate(etree.fromstring(cell)):
                valid([key, cell])
            else:
                invalid([key, cell, schema.error_log.last_error.message])


def lxml_extract() -> None:
    with output("peer.csv", ["id", "doc"]) as rest, output("peer-aside.csv", ["id", "doc"]) as aside:
        for key, cell in cells():
            root = etree.fromstring(cell)
            for node in list(root.iterchildren("to")):
                aside([key, etree.tostring(node, encoding=str)])
                root.remove(node)
            rest([key, etree.tostring(root, encoding=str)])


def lxml_parse() -> None:
    with output("peer.csv", ["id", "no", "town", "title", "count"]) as rows:
        for key, cell in cells():
            root = etree.fromstring(cell)
            number, town = int(root.get("no")), root.findtext("to/town")
            for item in root.iterchildren("item"):
                rows([key, number, town, item.findtext("title"), int(item.findtext("count"))])


def lxml_file() -> None:
    etree.XMLSchema(file="parcels.xsd").assertValid(etree.parse("parcels.xml"))


PEERS = {"validate": lxml_validate, "extract": lxml_extract, "parse": lxml_parse, "file": lxml_file}


@dataclass(order=True)
class Cost:
    wall: float
    cpu: float
    megabytes: float

    def __str__(self) -> str:
        return f"{self.wall:6.2f} s ({self.cpu:5.2f} s CPU, {self.megabytes:4.0f} MB)"


def measure(command: list[str], folder: Path) -> Cost:
    start = time.perf_counter()
    process = subprocess.Popen(command, cwd=folder, stderr=subprocess.DEVNULL, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        sys.exit(f"failed: {' '.join(command)}")
    return Cost(time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)


def compare(job: str, ours: list[str], peer: str, theirs: list[str], folder: Path, runs: int) -> None:
    costs = [(measure(ours, folder), measure(theirs, folder)) for _ in range(runs)]
    if job in OPERATIONS and not filecmp.cmp(folder / "ours.csv", folder / "peer.csv", shallow=False):
        sys.exit(f"{job}: the rows differ")
    own, other = min(cost for cost, _ in costs), min(cost for _, cost in costs)
    print(f"{job:9} xmlstep {own}   {peer:7} {other}   {other.wall / own.wall:5.1f} times as fast", flush=True)


def prepare(folder: Path, count: int) -> None:
    (folder / "parcels.xsd").write_text(SCHEMA)
    with output(str(folder / "cells.csv"), ["id", "doc"]) as write:
        for row in enumerate(parcels(count, invalid_share=0.01)):
            write(list(row))
    with open(folder / "parcels.xml", "w", encoding="utf-8") as file:
        file.write("<parcels>\n")
        file.writelines(f"{parcel}\n" for parcel in parcels(count, invalid_share=0))
        file.write("</parcels>\n")
    for job, operation in OPERATIONS.items():
        port = {"validate": "invalid", "extract": "aside"}.get(job)
        aside = f'(port: "{port}", path: "ours-aside.csv")' if port else ""
        (folder / f"{job}.ron").write_text(
            f'Step(version: 2, name: "{job}", files: [(path: "cells.csv")], content: Delimited(header: true),'
            f' operations: [{operation}], outputs: [(path: "ours.csv"), {aside}])'
        )


def main() -> None:
    if sys.argv[1:2] == ["--peer"]:
        PEERS[sys.argv[2]]()
        return
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("binary", type=Path)
    parser.add_argument("--cells", type=int, default=200_000)
    parser.add_argument("--runs", type=int, default=3)
    args = parser.parse_args()
    binary, lxml = str(args.binary.resolve()), [sys.executable, str(Path(__file__).resolve()), "--peer"]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        prepare(folder, args.cells)
        for job in OPERATIONS:
            compare(job, [binary, "run", f"{job}.ron"], "lxml", [*lxml, job], folder, args.runs)
        ours = [binary, "validate", "--xsd", "parcels.xsd", "parcels.xml"]
        compare("file", ours, "lxml", [*lxml, "file"], folder, args.runs)
        if shutil.which("xmllint"):
            xmllint = ["xmllint", "--noout", "--stream", "--schema", "parcels.xsd", "parcels.xml"]
            compare("file", ours, "xmllint", xmllint, folder, args.runs)


if __name__ == "__main__":
    main()
