"""Values and files that are left unread, and `strict`."""

import pytest
from conftest import Folder, orders

import xmlstep

CHANGED = '<orders><order id="7" currency="JPY"/></orders>'


def keeping_step(folder: Folder) -> str:
    """It reads the ids of the orders in the folder `in`, and keeps all else as unread."""
    keys = 'files: [(path: "in")], content: Xml(location: "orders/order"), fields: [(name: "id", position: "@id")]'
    return folder.write("ids.ron", f'Step(version: 2, name: "Ids", unread: Keep, {keys})')


def test_an_unread_value_is_a_warning_and_a_row_of_its_port(folder: Folder) -> None:
    folder.write("in/a.xml", CHANGED)
    step = keeping_step(folder)
    with pytest.warns(xmlstep.XmlstepWarning, match="orders/order/@currency"):
        assert xmlstep.read(step=step).to_arrow().to_pylist() == [{"id": "7"}]
    with pytest.warns(xmlstep.XmlstepWarning, match="orders/order/@currency"):
        unread = xmlstep.read(step=step, port="unread").to_arrow()
    assert unread.to_pylist() == [
        {"file": "in/a.xml", "line": 1, "_row": 1, "path": "orders/order/@currency", "value": "JPY"}
    ]


def test_the_port_of_unread_values_has_its_columns_without_rows(folder: Folder) -> None:
    folder.write("in/a.xml", '<orders><order id="7"/></orders>')
    unread = xmlstep.read(step=keeping_step(folder), port="unread", strict=True).to_arrow()
    assert (unread.num_rows, unread.column_names) == (0, ["file", "line", "_row", "path", "value"])


def test_a_strict_reading_fails_with_its_warnings(folder: Folder) -> None:
    folder.write("in/a.xml", CHANGED)
    with pytest.raises(xmlstep.XmlstepError, match=r"is strict, and has a warning\n.*orders/order/@currency"):
        xmlstep.read(step=keeping_step(folder), strict=True).to_arrow()


def test_files_that_are_passed_over_are_a_warning(folder: Folder) -> None:
    folder.write("in/a.xml", orders([1, 2]))
    folder.write("in/b.xml.lz4", "packed")
    for rows in [xmlstep.read(step=folder.step()), xmlstep.read(folder.path / "in")]:
        with pytest.warns(xmlstep.XmlstepWarning, match=r"passed over: .*b\.xml\.lz4"):
            rows.to_arrow()
