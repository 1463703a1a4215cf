"""The Spark 4 data source: `spark.read.format("xmlstep").option("step", "orders.ron").load(path)`.

The driver settles the step and lists the files. Each task then runs the engine on some of them.
"""

from __future__ import annotations

import json
import warnings
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit
from urllib.request import url2pathname

import pyarrow
from pyspark.sql.datasource import DataSource, DataSourceReader, InputPartition
from pyspark.sql.pandas.types import from_arrow_schema
from pyspark.sql.types import StructType

from xmlstep import Rows, XmlstepError, XmlstepWarning, _native, read

# As for Spark's own file sources.
_PARTITION_BYTES = 128 << 20
# What opening a file costs, as so many bytes of reading.
_OPENING_BYTES = 16 << 10


class XmlstepSource(DataSource):
    """Its options are the arguments of `xmlstep.read`, and `partitionBytes`."""

    def __init__(self, options: dict[str, str]) -> None:
        super().__init__(options)
        arguments = {name.lower(): _argument(name.lower(), text) for name, text in options.items()}
        paths = [*arguments.pop("paths", []), *arguments.pop("path", [])]
        partition_bytes = arguments.pop("partitionbytes", _PARTITION_BYTES)
        rows = read([_local(path) for path in paths] or None, **arguments)
        job, port, rejects = rows._job, arguments.get("port"), arguments.get("rejects", False)
        for name, _ in job.files:
            # Tasks find files by their names, and a name hides the keys in a query.
            if name.startswith("https://") and "***" in name:
                raise XmlstepError(f"{name}: a URL with a key in it cannot go to tasks. Download the file first.", name)
        strict = arguments.get("strict", False)
        # Only the driver lists the folders.
        if job.files_warning and strict:
            raise XmlstepError(job.files_warning)
        if job.files_warning:
            warnings.warn(job.files_warning, XmlstepWarning, stacklevel=1)
        if port != "rejects":
            job.check_for_rows(rejects)
        if rows._reader.counts_across_files:
            self._groups = [[name for name, _ in job.files]]
        else:
            self._groups = _group(job.files, partition_bytes)
        self._task = _Task(
            step=job.shared_step,
            step_folder=job.step_folder,
            files_folder=job.files_folder,
            port=port,
            nest=arguments.get("nest", True),
            rejects=rejects,
            strict=strict,
            threads=arguments.get("threads", 1),
            schema=from_arrow_schema(pyarrow.schema(rows), prefer_timestamp_ntz=True),
        )

    @classmethod
    def name(cls) -> str:
        return "xmlstep"

    def schema(self) -> StructType:
        return self._task.schema

    def reader(self, schema: StructType) -> DataSourceReader:
        if schema.simpleString() != self._task.schema.simpleString():
            raise ValueError("the columns and their types come from the step: leave out `.schema(...)`")
        return _Reader(self._task, self._groups)


@dataclass
class _Task:
    """All that a task needs but its files. Spark pickles it, so it holds nothing native."""

    step: str = field(repr=False)
    step_folder: Path
    files_folder: Path
    port: str | None
    nest: bool
    rejects: bool
    strict: bool
    threads: int
    schema: StructType


@dataclass
class _Reader(DataSourceReader):
    task: _Task
    groups: list[list[str]]

    def partitions(self) -> list[InputPartition]:
        return [InputPartition(files) for files in self.groups]

    def read(self, partition: InputPartition) -> Iterator[pyarrow.RecordBatch]:
        task, files = self.task, partition.value
        job = _native.Job.share(task.step, task.step_folder, task.files_folder, files)
        rows = Rows(job, job.reader(task.port, task.nest, task.rejects, task.strict, task.threads))
        names = task.schema.names
        for batch in rows.batches():
            # When a step has no fields, a flat file's own header gives the columns.
            if set(batch.schema.names) != set(names):
                raise XmlstepError(f"{files[0]}: its columns are {rows.columns}, not {names}", files[0])
            yield batch.select(names)


def _group(files: Iterable[tuple[str, int]], most_bytes: int) -> list[list[str]]:
    """Groups neighbours, so that partitions keep the order of the rows. There is always one group."""
    groups: list[list[str]] = [[]]
    filled = 0
    for name, size in files:
        if groups[-1] and filled + size > most_bytes:
            groups.append([])
            filled = 0
        groups[-1].append(name)
        filled += size + _OPENING_BYTES
    return groups


def _argument(name: str, text: str) -> Any:
    """Spark hands over every option as text."""
    try:
        if name in ("step", "location", "port", "xsd", "encoding"):
            return text
        if name in ("nest", "rejects", "strict", "types", "lenient"):
            return {"true": True, "false": False}[text.lower()]
        if name in ("threads", "partitionbytes"):
            return int(text)
        if name in ("paths", "variables"):
            return json.loads(text)
    except (KeyError, ValueError):
        raise ValueError(f"the option `{name}` cannot be {text!r}") from None
    if name == "path":
        return [text]
    raise ValueError(f"the xmlstep source has no option `{name}`")


def _local(path: str) -> str:
    return url2pathname(urlsplit(path).path) if path.startswith("file:") else path
