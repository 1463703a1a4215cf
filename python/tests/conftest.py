"""A folder of orders, and steps that read it."""

import re
import shutil
from collections.abc import Iterable
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
FIELDS = """fields: [
    (name: "id", position: "@id", type: Integer), (name: "shop", position: "../@shop"),
    (name: "total", position: "total", type: Decimal, precision: 2),
    (name: "day", position: "day", type: Date), (name: "tags", position: "tag", many: List)],
    tables: [(name: "lines", location: "line", fields: [(name: "sku", position: "@sku")])]"""


def orders(ids: Iterable[object], shop: str = "Zürich") -> str:
    """A document whose order number `n` starts on line `n + 1`."""
    body = '<total>1.50</total><day>2026-02-03</day><tag>a</tag><tag>b</tag><line sku="x"/><line sku="y"/>'
    return f'<orders shop="{shop}">\n' + "".join(f'<order id="{id}">{body}</order>\n' for id in ids) + "</orders>"


class Folder:
    def __init__(self, path: Path) -> None:
        self.path = path

    def write(self, name: str, text: str) -> str:
        path = self.path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")
        return str(path)

    def step(self, more: str = "", content: str = 'Xml(location: "orders/order")', fields: str = FIELDS) -> str:
        """A step in a folder of its own, which reads the folder `in`."""
        keys = ", ".join(filter(None, ['files: [(path: "../in")]', f"content: {content}", fields, more]))
        return self.write("steps/orders.ron", f'Step(version: 1, name: "Orders", {keys})')


@pytest.fixture
def examples(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> list[str]:
    """The code in the manual's page. The working folder has the samples that it reads."""
    for name in ["assets/samples", "saved_steps"]:
        shutil.copytree(ROOT / name, tmp_path / name)
    monkeypatch.chdir(tmp_path)
    return re.findall(r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text(encoding="utf-8"), re.DOTALL)


@pytest.fixture
def folder(tmp_path: Path) -> Folder:
    return Folder(tmp_path)
