"""`xmlstep.read`: what it gives, and that nothing is lost without a word."""

import datetime
import gzip
import pickle
import subprocess
import sys
from collections.abc import Callable
from decimal import Decimal
from typing import Any

import duckdb
import pandas
import polars
import pyarrow
import pytest
from conftest import Folder, orders

import xmlstep

CONSUMERS: dict[str, Callable[[xmlstep.Rows], list[Any]]] = {
    "to_arrow": lambda rows: rows.to_arrow()["id"].to_pylist(),
    "pyarrow": lambda rows: pyarrow.table(rows)["id"].to_pylist(),
    "pandas": lambda rows: list(pandas.DataFrame.from_arrow(rows)["id"]),
    "polars": lambda rows: polars.DataFrame(rows)["id"].to_list(),
    "duckdb": lambda rows: [id for (id,) in duckdb.execute("select id from rows").fetchall()],
}
# Enough orders for several batches.
MANY = 50_000


def column(rows: xmlstep.Rows, name: str = "id") -> Any:
    return rows.to_arrow()[name].to_pylist()


def test_the_manuals_examples_run(examples: list[str]) -> None:
    names: dict[str, Any] = {}
    exec("".join(example for example in examples if "spark" not in example), names)  # noqa: S102
    assert set(names["lines"]["_parent"].to_pylist()) == set(names["orders"]["_row"].to_pylist())


def test_a_step_gives_typed_rows_with_nested_children_and_writes_nothing(folder: Folder) -> None:
    folder.write("in/a.xml", orders([7]))
    rows = xmlstep.read(step=folder.step('filename_field: "file", outputs: [(path: "out.csv")]'))
    assert rows.to_arrow().to_pylist() == [
        {
            "id": 7,
            "shop": "Zürich",
            "total": Decimal("1.50"),
            "day": datetime.date(2026, 2, 3),
            "tags": ["a", "b"],
            "file": "../in/a.xml",
            "lines": [{"sku": "x"}, {"sku": "y"}],
        }
    ]
    assert not list(folder.path.rglob("*.csv"))


def test_a_discovered_step_can_be_saved_and_says_what_it_leaves(folder: Folder) -> None:
    path = folder.write("a.xml", orders([1, 2]))
    rows = xmlstep.read(path, "orders/order")
    assert rows.columns == ["id", "total", "day", "tag", "line"]
    assert "@shop" in repr(rows)
    assert xmlstep.read(step=folder.write("saved.ron", rows.step)).to_arrow() == rows.to_arrow()
    assert column(xmlstep.read(path, "orders/order", types=False)) == ["1", "2"]


@pytest.mark.parametrize("consumer", CONSUMERS)
def test_consumers_get_every_row_each_time(folder: Folder, consumer: str) -> None:
    rows = xmlstep.read(folder.write("a.xml", orders(range(MANY))), step=folder.step())
    assert CONSUMERS[consumer](rows) == CONSUMERS[consumer](rows) == list(range(MANY))


@pytest.mark.parametrize("consumer", CONSUMERS)
def test_late_damage_is_an_error_with_its_place_in_every_consumer(folder: Folder, consumer: str) -> None:
    rows = xmlstep.read(folder.write("a.xml", orders(range(MANY)).replace("</orders>", "</x>")), step=folder.step())
    with pytest.raises(Exception, match=rf"a\.xml:{MANY + 2}:\d+: "):
        CONSUMERS[consumer](rows)


@pytest.mark.parametrize("consumer", CONSUMERS)
def test_an_empty_export_keeps_its_columns(folder: Folder, consumer: str) -> None:
    assert CONSUMERS[consumer](xmlstep.read(folder.write("a.xml", "<orders/>"), step=folder.step())) == []


def test_duckdb_joins_rows_with_themselves(folder: Folder) -> None:
    rows = xmlstep.read(folder.write("a.xml", orders(range(5))), step=folder.step())
    with duckdb.connect() as database:
        database.register("o", rows)
        assert database.sql("select count(*) from o a join o b on a.id < b.id").fetchall() == [(10,)]


def test_an_error_has_its_parts_and_does_not_go_away(folder: Folder) -> None:
    path = folder.write("a.xml", orders([1, "1.9"]))
    batches = xmlstep.read(path, step=folder.step()).batches()
    for _ in range(2):
        with pytest.raises(xmlstep.XmlstepError) as raised:
            list(batches)
        error = pickle.loads(pickle.dumps(raised.value))
        assert (error.file, error.line, error.field, error.value) == (path, 3, "id", "1.9")
        assert str(error).startswith(f"{path}:3:{error.column}: ")


def test_rejects_are_counted_and_can_be_read(folder: Folder) -> None:
    folder.write("in/a.xml", orders([1, "x", 3]))
    folder.write("in/b.xml", orders([4])[:-3])
    with pytest.warns(xmlstep.XmlstepWarning, match="rejected: 2"):
        assert column(xmlstep.read(step=folder.step(), rejects=True)) == [1, 3]
    assert column(xmlstep.read(step=folder.step(), port="rejects")) == ["x", None]


def test_nothing_but_rejects_is_an_error_unless_they_are_what_is_read(folder: Folder) -> None:
    folder.write("in/a.xml", orders(["x"]))
    with pytest.raises(xmlstep.XmlstepError, match="everything was rejected"):
        xmlstep.read(step=folder.step(), rejects=True).to_arrow()
    assert column(xmlstep.read(step=folder.step(), port="rejects")) == ["x"]


def test_tables_can_be_read_apart_with_their_keys(folder: Folder) -> None:
    folder.write("in/a.xml", orders([7]))
    folder.write("in/b.xml", orders([8]))
    parents = xmlstep.read(step=folder.step(), nest=False)
    assert "lines" not in parents.columns and column(parents, "_row") == [1, 2]
    assert column(xmlstep.read(step=folder.step(), port="lines"), "_parent") == [1, 1, 2, 2]
    with pytest.raises(xmlstep.XmlstepError, match="Did you mean `lines`"):
        xmlstep.read(step=folder.step(), port="line")


def test_rows_on_an_operations_port_are_an_error_until_a_port_is_named(folder: Folder) -> None:
    folder.write("in/a.xml", orders([1]))
    step = folder.step(
        'operations: [Extract(column: "doc", ports: [(name: "days", nodes: ["order/day"])])]',
        fields='fields: [(name: "id", position: "@id"), (name: "doc", position: ".", type: Xml)]',
    )
    with pytest.raises(xmlstep.XmlstepError, match='port="days"'):
        xmlstep.read(step=step).to_arrow()
    assert column(xmlstep.read(step=step, port="rows")) == ["1"]
    assert column(xmlstep.read(step=step, port="days"), "doc") == ["<day>2026-02-03</day>"]


@pytest.mark.parametrize("consumer", CONSUMERS)
def test_warnings_reach_python_through_every_consumer(folder: Folder, consumer: str) -> None:
    folder.write("in/a.xml", orders([1]))
    rows = xmlstep.read(step=folder.step(fields='fields: [(name: "id", position: "@ib")]'))
    with pytest.warns(xmlstep.XmlstepWarning, match='nearest in the data is "@id"'):
        CONSUMERS[consumer](rows)


def test_repairs_are_counted(folder: Folder) -> None:
    path = folder.write("a.xml", orders([1, 2], shop="A & B"))
    with pytest.raises(xmlstep.XmlstepError, match="lenient"):
        xmlstep.read(path)
    with pytest.warns(xmlstep.XmlstepWarning, match="repairs made: 1"):
        assert column(xmlstep.read(path, lenient=True)) == [1, 2]


def test_a_repair_that_loses_nothing_is_made_with_a_warning(folder: Folder) -> None:
    path = folder.write("a.xml", "exported today\n" + orders([1, 2]))
    with pytest.warns(xmlstep.XmlstepWarning) as warnings:
        assert column(xmlstep.read(path)) == [1, 2]
    assert any("a.xml" in str(warning.message) for warning in warnings)
    with pytest.raises(xmlstep.XmlstepError, match="strict"):
        column(xmlstep.read(path, strict=True))


def test_paths_as_users_give_them(folder: Folder, monkeypatch: pytest.MonkeyPatch) -> None:
    folder.write("in/a.xml", orders([1]))
    folder.write("in/[a].xml", orders([2]))
    (folder.path / "in/b.xml.gz").write_bytes(gzip.compress(orders([3]).encode()))
    monkeypatch.chdir(folder.path)
    monkeypatch.setenv("HOME", str(folder.path))
    cases: list[tuple[Any, list[int]]] = [
        ("in", [2, 1, 3]),
        ("in/*.xml", [2, 1]),
        ("in/[a].xml", [2]),
        ("~/in/a.xml", [1]),
        (folder.path.glob("in/*.gz"), [3]),
        (["in/b.xml.gz", folder.path / "in/a.xml"], [3, 1]),
    ]
    readings = [(xmlstep.read(path, step=folder.step()), ids) for path, ids in cases]
    readings.append((xmlstep.read("in", "orders/order"), [2, 1, 3]))
    monkeypatch.chdir("steps")
    assert [column(rows) for rows, _ in readings] == [ids for _, ids in readings]


def test_variables_replace_the_steps_defaults(folder: Folder) -> None:
    folder.write("in/a.xml", orders([1]))
    step = folder.step('variables: {"ROW": "other"}', content='Xml(location: "orders/${ROW}")')
    assert column(xmlstep.read(step=step, variables={"ROW": "order"})) == [1]


def test_advice_names_arguments_and_not_flags(folder: Folder) -> None:
    path = folder.write("in/a.xml", orders([1, 2]))
    assert "pass `location`" in repr(xmlstep.read(path))
    calls: list[tuple[dict[str, Any], str]] = [
        ({"step": folder.step(content='Xml(location: "${ROW}")')}, 'Pass `variables={"ROW": ...}`,'),
        ({"step": folder.write("a.ron", 'Step(version: 1, name: "a", content: Xml())')}, "or pass `path`."),
        ({"step": path}, "`read(path)`"),
        ({"path": folder.path / "a.ron"}, "`read(step=...)`"),
        ({"path": folder.write("b.xml", "<r>&</r>")}, "set `lenient` to"),
    ]
    for arguments, advice in calls:
        with pytest.raises(xmlstep.XmlstepError) as raised:
            xmlstep.read(**arguments)
        assert advice in str(raised.value)


def test_a_pipe_can_be_read_twice(folder: Folder) -> None:
    script = "import sys, xmlstep; r = xmlstep.read('-', step=sys.argv[1]); print(len(r.to_arrow()), len(r.to_arrow()))"
    output = subprocess.check_output([sys.executable, "-c", script, folder.step()], input=orders([1, 2]).encode())
    assert output.split() == [b"2", b"2"]


def test_wrong_calls_are_refused(folder: Folder) -> None:
    path, step = folder.write("in/a.xml", orders([1])), folder.step()
    calls: list[dict[str, Any]] = [
        {},
        {"path": [], "step": step},
        {"step": step, "location": "orders"},
        {"path": path, "variables": {"A": "b"}},
        {"path": path, "threads": -1},
    ]
    for arguments in calls:
        with pytest.raises(ValueError):
            xmlstep.read(**arguments)
    with pytest.raises(xmlstep.XmlstepError, match="no such file"):
        xmlstep.read(folder.path / "missing.xml")
    with pytest.raises(xmlstep.XmlstepError, match=r"orders\.ron: "):
        xmlstep.read(step=folder.step(content='Xml(location: "a[")'))
