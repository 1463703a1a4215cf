"""A reading keeps pace with its consumer, ends with it, and lets Python work meanwhile.

The input is a named pipe that stands in for a file, so a test decides when the bytes come.
"""

import os
import subprocess
import sys
import threading
from collections.abc import Iterator
from itertools import islice

import polars
import pyarrow
import pytest
from conftest import Folder, orders

import xmlstep

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs named pipes")
ORDERS = orders(range(1000)).split("\n", 1)[1].removesuffix("</orders>").encode()


def piped(folder: Folder) -> tuple[xmlstep.Rows, str]:
    """Rows whose file becomes a pipe once it is listed: one that is listed as a pipe would be copied at once."""
    path = folder.write("in/a.xml", orders([]))
    rows = xmlstep.read(step=folder.step(), threads=1)
    os.remove(path)
    os.mkfifo(path)
    return rows, path


@pytest.mark.parametrize("interface", ["batches", "stream"])
def test_an_endless_input_is_read_only_while_the_consumer_wants_more(folder: Folder, interface: str) -> None:
    rows, path = piped(folder)
    hung_up = threading.Event()

    def feed() -> None:
        with pytest.raises(BrokenPipeError), open(path, "wb", buffering=0) as pipe:
            pipe.write(b'<orders shop="s">')
            pipe.writelines(iter(lambda: ORDERS, None))
        hung_up.set()

    def batches() -> Iterator[pyarrow.RecordBatch]:
        return rows.batches() if interface == "batches" else iter(pyarrow.RecordBatchReader.from_stream(rows))

    threading.Thread(target=feed, daemon=True).start()
    assert [batch.num_rows > 0 for batch in islice(batches(), 2)] == [True, True]
    assert hung_up.wait(60)


def test_python_runs_while_a_consumer_that_holds_the_gil_waits(folder: Folder) -> None:
    rows, path = piped(folder)
    threading.Thread(target=folder.write, args=[path, orders([1, 2])], daemon=True).start()
    assert polars.DataFrame(rows)["id"].to_list() == [1, 2]


@pytest.mark.parametrize("consume", ["rows.to_arrow()", "pyarrow.table(rows)"])
def test_ctrl_c_ends_a_reading(folder: Folder, consume: str) -> None:
    path = folder.write("in/a.xml", orders([]))
    script = f"""
import os, signal, threading, pyarrow, xmlstep
signal.signal(signal.SIGINT, signal.default_int_handler)
rows = xmlstep.read(step={folder.step()!r})
os.remove({path!r}); os.mkfifo({path!r})
pipes = []
threading.Thread(target=lambda: [pipes.append(open({path!r}, "w")), os.kill(os.getpid(), signal.SIGINT)]).start()
{consume}
"""
    ended = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, timeout=120, check=False)
    assert "KeyboardInterrupt" in ended.stderr.splitlines()[-1]
