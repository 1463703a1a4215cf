"""`read`, and the rows that it gives."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Mapping
from typing import TYPE_CHECKING

from xmlstep import _native

if TYPE_CHECKING:
    import pyarrow

AnyPath = str | os.PathLike[str]
_MOST_THREADS = 1024


class Rows:
    """A table that is read anew, in flat memory, each time that a consumer asks for its Arrow stream."""

    def __init__(self, job: _native.Job, reader: _native.Reader) -> None:
        self._job, self._reader = job, reader

    @property
    def columns(self) -> list[str]:
        """The names of the columns."""
        return self._reader.columns

    @property
    def step(self) -> str:
        """The text of the step. Saving a discovered one spares discovery next time."""
        return self._job.step

    @property
    def notes(self) -> list[str]:
        """What discovery chose, the runners-up, and the files and the paths outside the rows that are left unread."""
        return self._job.notes

    def batches(self) -> Iterator[pyarrow.RecordBatch]:
        """Reads the rows a few megabytes at a time. Needs pyarrow."""
        import pyarrow

        return map(pyarrow.record_batch, self._reader.batches())

    def to_arrow(self) -> pyarrow.Table:
        """Reads all the rows. Unlike `pyarrow.table(rows)`, it raises a fault as an `XmlstepError`."""
        import pyarrow

        return pyarrow.Table.from_batches(self.batches(), pyarrow.schema(self))

    def __arrow_c_schema__(self) -> object:
        return self._reader.schema()

    def __arrow_c_stream__(self, requested_schema: object | None = None) -> object:
        # The protocol leaves it to the consumer to cast what differs from its request.
        return self._reader.stream()

    def __repr__(self) -> str:
        return "\n".join([f"<xmlstep.Rows: {', '.join(self.columns)}>", *self.notes])


def read(
    path: AnyPath | Iterable[AnyPath] | None = None,
    location: str | None = None,
    step: AnyPath | None = None,
    *,
    port: str | None = None,
    nest: bool = True,
    rejects: bool = False,
    strict: bool = False,
    variables: Mapping[str, str] | None = None,
    xsd: AnyPath | None = None,
    types: bool = True,
    encoding: str | None = None,
    lenient: bool = False,
    threads: int = 0,
) -> Rows:
    """Gives the rows of some files, as a saved step reads them or as discovery finds them.

    Args:
        path: Files, folders, archives, URLs or patterns such as `in/*.xml`. They replace the step's own files.
        location: The row element, such as `orders/order` or `//order`. By default it is the likeliest.
        step: A step file. Its outputs are not written. Without one, discovery reads all the data now.
        port: The one port to read: `rows`, a child table, an operation's port, `unread` or `rejects`.
            By default it is `rows`, and a row on an operation's port is an error.
        nest: Whether child tables are columns of lists. If not, rows have the keys `_row` and `_parent`.
        rejects: Whether faulty rows and damaged files are left out, with a warning, rather than an error.
        strict: Whether a warning ends the reading with an error. Rejects and repairs, which were asked for, do not.
        variables: Values for the step's `${NAME}`.
        xsd: For discovery: a schema to validate against, whose types win.
        types: For discovery: whether fields get types, or are all strings.
        encoding: For discovery: the files' encoding, where they declare none or a wrong one.
        lenient: For discovery: whether to repair control characters, a bare `&` and joined documents.
        threads: 0 is one for each core.

    Raises:
        XmlstepError: Something is wrong with the step or the files. Faults in rows come when those are read.
    """
    given = [] if path is None else [path] if isinstance(path, str | os.PathLike) else list(path)
    if not given and (step is None or path is not None):
        raise ValueError("there is nothing to read: give a path, or only a step that names its files")
    if not 0 <= threads <= _MOST_THREADS:
        raise ValueError(f"`threads` must be from 0 to {_MOST_THREADS}")
    paths = [os.path.expanduser(one) for one in given]
    if step is not None:
        if location or xsd or encoding or lenient or not types:
            raise ValueError("`location`, `xsd`, `types`, `encoding` and `lenient` are for discovery: edit the step")
        job = _native.Job.load(os.path.expanduser(step), paths, list((variables or {}).items()))
    elif variables:
        raise ValueError("`variables` need a `step`")
    else:
        job = _native.Job.discover(
            paths,
            {
                "location": location or "",
                "xsd": os.path.expanduser(xsd or ""),
                "types": types,
                "encoding": encoding or "",
                "lenient": lenient,
                "past_damage": rejects or port == "rejects",
                "threads": threads,
            },
        )
    return Rows(job, job.reader(port, nest, rejects, strict, threads))
