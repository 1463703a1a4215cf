"""The data source on a cluster of two executors. `XMLSTEP_BINARY` names the command to compare it with."""

import base64
import datetime
import json
import os
import pickle
import re
import ssl
import subprocess
import sys
import threading
import zipfile
from collections.abc import Iterator
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

import pyarrow
import pytest
from conftest import ROOT, Folder, orders
from pyspark.sql import DataFrame, SparkSession, functions

from xmlstep.spark import XmlstepSource

BINARY = os.environ.get("XMLSTEP_BINARY", "")
pytestmark = pytest.mark.skipif(not BINARY, reason="XMLSTEP_BINARY is not set")


@pytest.fixture(scope="module")
def spark(tmp_path_factory: pytest.TempPathFactory) -> Iterator[SparkSession]:
    with pytest.MonkeyPatch.context() as patch:
        for name in ["SPARK_LOCAL_IP", "SPARK_LOCAL_HOSTNAME"]:
            patch.setenv(name, "127.0.0.1")
        patch.setenv("PYSPARK_PYTHON", sys.executable)
        patch.chdir(tmp_path_factory.getbasetemp())
        session = (
            SparkSession.builder.master("local-cluster[2,1,1024]")
            .config("spark.driver.host", "127.0.0.1")
            .config("spark.ui.enabled", "false")
            .config("spark.master.rest.enabled", "false")
            .config("spark.scheduler.minRegisteredResourcesRatio", "1")
            .config("spark.scheduler.maxRegisteredResourcesWaitingTime", "180s")
            .config("spark.cores.max", "2")
            .config("spark.task.maxFailures", "1")
            .getOrCreate()
        )
        yield session
        session.stop()


def load(spark: SparkSession, path: str | list[str] | None = None, **options: Any) -> DataFrame:
    """With one file in each partition. Nothing registers the source: installing the package does."""
    return spark.read.format("xmlstep").options(partitionBytes=1, **options).load(path)


def collect(frame: DataFrame) -> tuple[list[dict[str, Any]], int]:
    """The rows, and how many partitions they came from."""
    table = frame.withColumn("partition", functions.spark_partition_id()).toArrow()
    return table.drop_columns("partition").to_pylist(), len(table["partition"].unique())


def run(step: str, *arguments: str) -> Any:
    """The rows of `xmlstep run`."""
    output = subprocess.check_output([BINARY, "run", step, "-q", "--format", "arrow", *arguments])
    return pyarrow.ipc.open_file(output).read_all().to_pylist()


def write_orders(folder: Folder) -> None:
    for number in range(4):
        folder.write(f"in/{number}.xml", orders(range(100 * number, 100 * number + 50), shop=f"shop {number}"))


def test_two_executors_give_the_rows_of_the_command(spark: SparkSession, folder: Folder) -> None:
    write_orders(folder)
    # In a run of its own this file would be an error, having other elements in place of rows.
    folder.write("in/4.xml", "<orders><note/></orders>")
    with zipfile.ZipFile(folder.path / "in/5.zip", "w") as archive:
        archive.writestr("a.xml", orders([500]).replace("</orders>", "<note/></orders>"))
        archive.writestr("deep/b.xml", orders([600]))
    step = folder.step('filename_field: "file"')
    assert collect(load(spark, step=step)) == (run(step), 6)
    executors = spark.sparkContext.statusTracker().getExecutorInfos()
    assert len(executors) == 3, "the driver and two executors"

    paths = [os.path.relpath(folder.path / "in" / name) for name in ["3.xml", "0.xml"]]
    rows = collect(load(spark, paths, step=os.path.relpath(step)))
    assert rows == (run(step, "-i", paths[0], "-i", paths[1]), 2)


def test_a_task_judges_its_files_without_rows(spark: SparkSession, folder: Folder) -> None:
    write_orders(folder)
    step = folder.step()
    folder.write("in/4.xml", '<orders><day><order id="9"/></day></orders>')
    with pytest.raises(Exception, match=r"4\.xml.*orders/day/order"):
        collect(load(spark, step=step))

    folder.write("in/4.xml", "<orders><error/></orders>")
    with pytest.raises(Exception, match=r"4\.xml.*<error>"):
        collect(load(spark, step=step, strict=True))
    with pytest.raises(Exception, match=r"4\.xml.*<error>"):
        collect(spark.read.format("xmlstep").option("step", step).load())


@pytest.mark.parametrize("setting", ['rownum_field: "n"', "limit: 70"])
def test_what_counts_across_files_is_one_task(spark: SparkSession, folder: Folder, setting: str) -> None:
    write_orders(folder)
    step = folder.step(setting)
    assert collect(load(spark, step=step)) == (run(step), 1)


def test_keys_count_across_files(spark: SparkSession, folder: Folder) -> None:
    write_orders(folder)
    rows, partitions = collect(load(spark, step=folder.step(), port="lines"))
    assert ([row["_parent"] for row in rows], partitions) == (sorted([*range(1, 201)] * 2), 1)


def test_discovery_sees_all_files_and_types_survive(spark: SparkSession, folder: Folder) -> None:
    folder.write("in/a.xml", '<r><o at="2026-01-02T03:04:05"/><o utc="2026-01-02T03:04:05Z"/></r>')
    folder.write("in/b.xml", '<r><o ok="true" size="1.5e3"/></r>')
    frame = load(spark, (folder.path / "in").as_uri(), location="r/o")
    types = {"at": "timestamp_ntz", "utc": "timestamp", "ok": "boolean", "size": "double", "file": "string"}
    assert dict(frame.dtypes) == types
    rows, moment = collect(frame)[0], datetime.datetime.fromisoformat("2026-01-02T03:04:05")
    assert rows[0]["at"] == moment and rows[1]["utc"] == moment.replace(tzinfo=datetime.timezone.utc)
    assert (rows[2]["ok"], rows[2]["size"]) == (True, 1500)


def test_a_damaged_file_fails_the_job_or_is_a_reject(spark: SparkSession, folder: Folder) -> None:
    write_orders(folder)
    folder.write("in/2.xml", orders([1]).replace("</orders>", "</x>"))
    with pytest.raises(Exception, match=r"2\.xml:3:\d+: "):
        collect(load(spark, step=folder.step()))
    assert len(collect(load(spark, step=folder.step(), rejects=True))[0]) == 150
    [reject], _ = collect(load(spark, step=folder.step(), port="rejects"))
    assert "2.xml:3:" in reject["errorMessage"]


def test_the_manuals_example_runs(spark: SparkSession, examples: list[str]) -> None:
    # Spark's processes have a working folder of their own.
    [example] = [re.sub(r'"(?=\w+/)', f'"{os.getcwd()}/', example) for example in examples if "spark" in example]
    names: dict[str, Any] = {"spark": spark}
    exec(example, names)  # noqa: S102
    assert collect(names["orders"])[0] == run("saved_steps/orders.ron", "-o", "-")


def test_a_task_can_fetch_a_schema_whose_url_has_a_key(folder: Folder, monkeypatch: pytest.MonkeyPatch) -> None:
    class Signed(SimpleHTTPRequestHandler):
        def do_GET(self) -> None:
            return super().do_GET() if self.path.endswith("?sig=secret") else self.send_error(403)

    certificate = ROOT / "tests/it/remote/loopback.pem"
    key = base64.encodebytes(certificate.with_suffix(".der").read_bytes()).decode()
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(
        certificate, folder.write("key", f"-----BEGIN PRIVATE KEY-----\n{key}-----END PRIVATE KEY-----")
    )
    monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    folder.write("a.xsd", '<schema xmlns="http://www.w3.org/2001/XMLSchema"><element name="orders"/></schema>')
    folder.write("in/a.xml", orders([7]))
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Signed, directory=folder.path)) as server:
        server.socket = tls.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        url = f"https://127.0.0.1:{server.server_port}/a.xsd?sig=${{SIG}}"
        step = folder.step(content=f'Xml(location: "orders/order", xsd: "{url}")')
        source = XmlstepSource({"step": step, "variables": json.dumps({"SIG": "secret"})})
        reader = pickle.loads(pickle.dumps(source.reader(source.schema())))
        assert [batch["id"].to_pylist() for batch in reader.read(*reader.partitions())] == [[7]]
        assert "secret" not in repr(reader)
        server.shutdown()


def test_mistakes_are_refused_on_the_driver(spark: SparkSession, folder: Folder) -> None:
    write_orders(folder)
    with pytest.raises(Exception, match="the nearest name is <order>"):
        load(spark, step=folder.step(content='Xml(location: "orders/ordre")')).printSchema()
    with pytest.raises(Exception, match="no option `rowtag`"):
        load(spark, step=folder.step(), rowTag="order").printSchema()
