"""Seeded inputs for the benchmarks: shapes of XML and of flat files, written at any size."""

from __future__ import annotations

import gzip
import shutil
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from random import Random

FOLDER = Path(tempfile.gettempdir()) / "xmlstep-inputs"
VOCABULARY = """amber basin cargo dune ember fjord grove harbour inlet jetty kiln ledge meadow north orchard pier
quarry ridge summit tide upland vale wharf yard a in to for under café Århus"""
WORDS = VOCABULARY.split()
POOL = 20_000


@dataclass(frozen=True)
class Shape:
    name: str
    record: Callable[[Random, int], str]
    head: str = "<data>\n"
    tail: str = "</data>\n"
    extension: str = "xml"
    encoding: str = "utf-8"
    records_per_file: int = 0
    # Otherwise records are drawn from a pool, which is quicker and still too large to be predicted.
    unique: bool = False

    def records(self) -> Iterator[bytes]:
        rng = Random(self.name)
        pool: list[bytes] = []
        for number in count():
            if len(pool) == POOL:
                yield rng.choice(pool)
            else:
                record = self.record(rng, number).encode(self.encoding)
                pool += [] if self.unique else [record]
                yield record

    def write(self, size: int) -> Path:
        """Writes about `size` bytes unless they exist, and gives the folder that holds them."""
        folder = FOLDER / f"{self.name}-{size}"
        if folder.exists():
            return folder
        FOLDER.mkdir(exist_ok=True)
        draft, records = Path(tempfile.mkdtemp(dir=FOLDER)), self.records()
        for number in count():
            if size <= 0:
                break
            with open(draft / f"{number:05}.{self.extension}", "wb") as file:
                size -= file.write(self.head.encode(self.encoding))
                for written, record in enumerate(records, 1):
                    size -= file.write(record)
                    if size <= 0 or written == self.records_per_file:
                        break
                file.write(self.tail.encode(self.encoding))
        return draft.rename(folder)


def gzipped(folder: Path) -> Path:
    packed = folder.with_name(folder.name + ".xml.gz")
    if not packed.exists():
        with open(min(folder.iterdir()), "rb") as plain, gzip.open(packed, "wb", compresslevel=3) as out:
            shutil.copyfileobj(plain, out)
    return packed


def words(rng: Random, most: int) -> str:
    return " ".join(rng.choices(WORDS, k=rng.randint(1 + most // 3, most)))


def date(rng: Random) -> tuple[int, int, int]:
    return rng.randint(1990, 2030), rng.randint(1, 12), rng.randint(1, 28)


def shipment(rng: Random, number: int) -> str:
    year, month, day = date(rng)
    remark = f"  <remark>{words(rng, 12)} &amp; {words(rng, 2)}</remark>\n" if rng.random() < 0.25 else ""
    return (
        f' <shipment no="{number}" mode="{rng.choice(["sea", "rail", "road"])}">\n'
        f"  <sent>{year}-{month:02}-{day:02}</sent>\n"
        f"  <to>\n   <firm>{words(rng, 3)}</firm>\n   <town>{words(rng, 1)}</town>\n  </to>\n"
        f'  <weight unit="kg">{rng.uniform(1, 4000):.2f}</weight>\n'
        f"  <pieces>{rng.randint(1, 90)}</pieces>\n"
        f"  <insured>{rng.choice(['true', 'false'])}</insured>\n{remark} </shipment>\n"
    )


def reading(rng: Random, number: int) -> str:
    year, month, day = date(rng)
    fault = f' fault="{words(rng, 4)}"' if rng.random() < 0.2 else ""
    return (
        f'<reading id="{number}" meter="M-{rng.randrange(9999)}" at="{year}-{month:02}-{day:02}T08:{day:02}:00"'
        f' value="{rng.uniform(0, 500):.3f}"{fault} site="{words(rng, 3)}"/>\n'
    )


def report(rng: Random, number: int) -> str:
    return f"<report><no>{number}</no><title>{words(rng, 12)}</title><body>{words(rng, 250)}</body></report>\n"


def payment(rng: Random, _: int) -> str:
    year, month, day = date(rng)
    amount = f"{rng.uniform(0, 90000):,.2f}".translate(str.maketrans(",.", ".,"))
    return (
        f"<payment><amount>{amount} €</amount><due>{day:02}.{month:02}.{year}</due>"
        f"<paid>{year}-{month:02}-{day:02}T10:{day:02}:00+01:00</paid></payment>\n"
    )


def batch(rng: Random, number: int) -> str:
    items = "".join(
        f'  <item code="C{rng.randrange(9999)}"><label>{words(rng, 4)}</label><count>{rng.randint(1, 50)}</count></item>\n'
        for _ in range(rng.randint(1, 9))
    )
    return (
        f'<batch no="{number}">\n  <owner>{words(rng, 2)}</owner>\n{items}  <sum>{rng.randrange(999)}</sum>\n</batch>\n'
    )


def part(rng: Random, number: int, depth: int = 0) -> str:
    inner = "".join(part(rng, rng.randrange(9999), depth + 1) for _ in range(rng.randrange(4 - depth)))
    return f'<part no="{number}"><label>{words(rng, 4)}</label>{inner}<count>{rng.randint(1, 50)}</count></part>\n'


def pairs(rng: Random, _: int) -> str:
    return "<row>" + "".join(f'<field name="k{key}">{words(rng, 2)}</field>' for key in range(20)) + "</row>\n"


def columns(rng: Random, present: list[int] | range) -> str:
    return "<row>" + "".join(f"<c{column}>{rng.randrange(99999)}</c{column}>" for column in present) + "</row>\n"


def sparse_attributes(rng: Random, _: int) -> str:
    return "<row" + "".join(f' c{key}="{rng.randrange(99999)}"' for key in range(40) if rng.random() < 0.5) + "/>\n"


def page(rng: Random, number: int) -> str:
    html = "".join(f"<p class='x'>{words(rng, 30)} <b>[{number}]</b></p>\n" for _ in range(rng.randint(1, 5)))
    return f"<page><title><![CDATA[{words(rng, 8)}]]></title><html><![CDATA[{html}]]></html></page>\n"


def novelty(rng: Random, number: int) -> str:
    return (
        f"<row><v>{number}</v>"
        + "".join(f"<n{number}x{k}>{words(rng, 2)}</n{number}x{k}>" for k in range(8))
        + "</row>\n"
    )


def line(rng: Random, number: int) -> str:
    return f'{number},"{words(rng, 3)}, {words(rng, 1)}",{rng.uniform(0, 900):.2f},{words(rng, 6)}\n'


def card(rng: Random, number: int) -> str:
    return f"{number:08}{words(rng, 3):<30}{rng.uniform(0, 900):>10.2f}{words(rng, 6)}\n"


def cell(rng: Random, number: int) -> str:
    return f"{number}\t" + shipment(rng, number).replace("\n", "").replace('"', "'").strip() + "\n"


SHIPMENTS = Shape("shipments", shipment)
READINGS = Shape("readings", reading)
REPORTS = Shape("reports", report)
SMALL_FILES = Shape("small-files", shipment, records_per_file=40)
UTF_16 = Shape("utf-16", shipment, head="\ufeff<data>\n", encoding="utf-16-le")
PAYMENTS = Shape("payments", payment)
BATCHES = Shape("batches", batch, tail="<checked>yes</checked></data>\n")
PARTS = Shape("parts", part)
PAIRS = Shape("pairs", pairs)
WIDE = Shape("wide", lambda rng, _: columns(rng, range(500)))
SPARSE = Shape("sparse", lambda rng, _: columns(rng, sorted(rng.sample(range(500), 25))))
SPARSE_ATTRIBUTES = Shape("sparse-attributes", sparse_attributes)
PAGES = Shape("pages", page)
NOVELTIES = Shape("novelties", novelty, unique=True)
LINES = Shape("lines", line, head="no,firm,amount,remark\n", tail="", extension="csv")
CARDS = Shape("cards", card, head="", tail="", extension="txt")
CELLS = Shape("cells", cell, head="no\tdoc\n", tail="", extension="tsv")

# Names, positions and types.
Fields = list[tuple[str, str, str]]
SHIPMENT_FIELDS: Fields = [
    ("no", "@no", "Integer"),
    ("mode", "@mode", "String"),
    ("sent", "sent", "String"),
    ("firm", "to/firm", "String"),
    ("town", "to/town", "String"),
    ("weight", "weight", "Number"),
    ("unit", "weight/@unit", "String"),
    ("pieces", "pieces", "Integer"),
    ("insured", "insured", "Boolean"),
    ("remark", "remark", "String"),
]
READING_FIELDS: Fields = [
    ("id", "@id", "Integer"),
    ("value", "@value", "Number"),
    *((name, f"@{name}", "String") for name in ("meter", "at", "fault", "site")),
]
REPORT_FIELDS: Fields = [("no", "no", "Integer"), ("title", "title", "String"), ("body", "body", "String")]


def fields(listed: Fields) -> str:
    """The fields as a step file writes them. A type may be followed by more keys."""
    return (
        "fields: [" + ", ".join(f'(name: "{name}", position: "{at}", type: {kind})' for name, at, kind in listed) + "]"
    )


def xml(location: str, listed: Fields) -> str:
    return f'content: Xml(location: "{location}"), {fields(listed)}'
