#!/usr/bin/env python3
"""Times expressions that need a tree beside lxml, and shows how a look-up grows with its input.

    bench/xpath.py target/release/xmlstep [--megabytes 50] [--runs 3]

Both sides give each row's value, and those are compared before a time counts. Needs lxml.
"""

from __future__ import annotations

import argparse
import json
import tempfile
import time
from pathlib import Path
from random import Random

from lxml import etree  # type: ignore[import-untyped]

import inputs
from inputs import xml
from timing import cost, write_step

EXPRESSIONS = [
    "count(*[not(@*)]/following-sibling::*)",
    "sum(item/count)",
    "concat(@no, '/', substring-before(owner, ' '))",
    "string(item[count > 25][last()]/label)",
    "count(item[starts-with(@code, 'C1') or contains(label, 'pier')])",
    "string(item[not(count < ../item/count)]/@code)",
]
LOOK_UP = [("no", "@no", "Integer"), ("buyer", "//customer[@id = current()/@by]/name", "String")]


def with_lxml(file: Path, expression: str) -> tuple[list[str], float, float]:
    """The values, and the seconds for parsing and for evaluating."""
    start = time.perf_counter()
    rows = etree.parse(file).getroot().findall("batch")
    parsed = time.perf_counter()
    values = list(map(etree.XPath(expression, smart_strings=False), rows))
    evaluated = time.perf_counter()
    return (
        [f"{value:.0f}" if isinstance(value, float) else value for value in values],
        parsed - start,
        evaluated - parsed,
    )


def beside_lxml(options: argparse.Namespace, scratch: Path) -> None:
    print("| Expression | One thread, s | Two threads, s | Peak MB | lxml parses, s | lxml evaluates, s |")
    print("|---|--:|--:|--:|--:|--:|")
    file = min(inputs.BATCHES.write(options.megabytes * 10**6).iterdir())
    for expression in EXPRESSIONS:
        step = write_step(scratch, xml("data/batch", [("v", expression, "String")]))
        run = [options.binary, "run", step, "-i", file, "-o"]
        one, two = (cost([*run, "out.arrow", "--threads", threads], scratch, options.runs) for threads in (1, 2))
        cost([*run, "out.jsonl"], scratch, 1)
        values, parsing, evaluating = zip(*(with_lxml(file, expression) for _ in range(options.runs)), strict=True)
        ours = [json.loads(line)["v"] for line in (scratch / "out.jsonl").read_text(encoding="utf-8").splitlines()]
        if ours != values[0]:
            raise SystemExit(f"the values of {expression} differ")
        figures = (
            f"{one.seconds:.3f} | {two.seconds:.3f} | {two.peak_mb:.0f} | {min(parsing):.2f} | {min(evaluating):.2f}"
        )
        print(f"| `{expression}` | {figures} |", flush=True)


def write_orders(file: Path, orders: int, customers: int) -> None:
    """The customers come last, so that every order must wait for them."""
    rng = Random(1)
    with open(file, "w", encoding="utf-8") as out:
        out.write("<shop>\n")
        out.writelines(
            f'<order no="{number}" by="c{rng.randrange(customers)}"><memo>{inputs.words(rng, 6)}</memo></order>\n'
            for number in range(orders)
        )
        out.writelines(
            f'<customer id="c{number}"><name>{inputs.words(rng, 3)}</name></customer>\n' for number in range(customers)
        )
        out.write("</shop>\n")


def look_up(options: argparse.Namespace, scratch: Path) -> None:
    print("\n| Orders | Customers | Seconds | Peak MB |")
    print("|--:|--:|--:|--:|")
    step = write_step(scratch, xml("shop/order", LOOK_UP))
    for orders in (100_000, 1_000_000, 4_000_000):
        write_orders(scratch / "shop.xml", orders, orders // 10)
        taken = cost([options.binary, "run", step, "-i", "shop.xml", "-o", "out.arrow"], scratch, options.runs)
        print(f"| {orders:,} | {orders // 10:,} | {taken.seconds:.2f} | {taken.peak_mb:.0f} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("binary", type=lambda path: Path(path).resolve())
    parser.add_argument("--megabytes", type=int, default=50)
    parser.add_argument("--runs", type=int, default=3)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        beside_lxml(options, Path(scratch))
        look_up(options, Path(scratch))


if __name__ == "__main__":
    main()
