#!/usr/bin/env python3
"""Times `run` and `convert` on real documents, each with its rows repeated. Needs lxml.

bench/real.py target/release/xmlstep FILE... [--megabytes 50]
"""

from __future__ import annotations

import argparse
import re
import subprocess
import tempfile
from pathlib import Path

from lxml import etree  # type: ignore[import-untyped]

from timing import cost


def discover(binary: Path, *arguments: object) -> str:
    return subprocess.run([binary, "discover", *map(str, arguments)], capture_output=True, check=True, text=True).stdout


def repeated(file: Path, location: str, size: int) -> bytes | None:
    """The document with the rows of the parent that has most repeated, unless its root is the row."""
    tree = etree.parse(file, etree.XMLParser(recover=True))
    rows = tree.xpath("".join(f"/*[local-name()='{name.split(':')[-1]}']" for name in location.split("/")))
    if not rows or rows[0].getparent() is None:
        return None
    parents = [row.getparent() for row in rows]
    fullest = max(set(parents), key=parents.count)
    siblings = [row for row in rows if row.getparent() is fullest]
    siblings[0].addprevious(etree.PI("cut"))
    siblings[-1].addnext(etree.PI("cut"))
    head, body, tail = re.split(rb"<\?cut ?\?>", etree.tostring(tree.getroot(), encoding="utf-8"))
    return head + body * (size // len(body) + 1) + tail


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("binary", type=lambda path: Path(path).resolve())
    parser.add_argument("files", type=Path, nargs="+")
    parser.add_argument("--megabytes", type=int, default=50)
    options = parser.parse_args()
    print("| File | Fields | run, MB/s | On two threads | convert against run | Peak MB |\n|---|--:|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        for file in options.files:
            location = re.findall(r'location: "([^"]*)"', discover(options.binary, file))[0]
            if (document := repeated(file, location, options.megabytes * 10**6)) is None:
                continue
            (scratch / "in.xml").write_bytes(document)
            step = discover(options.binary, scratch / "in.xml", "--location", location)
            (scratch / "step.ron").write_text(step, encoding="utf-8")
            run = [options.binary, "run", "step.ron", "-o", "out.arrow"]
            one, two = (cost([*run, "--threads", threads], scratch, 3) for threads in (1, 2))
            convert = [options.binary, "convert", "in.xml", "--location", location, "-o", "out.arrow", "--threads", 2]
            both = cost(convert, scratch, 3)
            speeds = " | ".join(f"{len(document) / 1e6 / it.seconds:,.0f}" for it in (one, two))
            rest = f"{both.seconds / two.seconds:.1f} | {max(two.peak_mb, both.peak_mb):.0f}"
            print(f"| {file.name} | {step.count('position:')} | {speeds} | {rest} |", flush=True)


if __name__ == "__main__":
    main()
