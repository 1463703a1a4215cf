"""Turns XML into tables that pandas, Polars, DuckDB and pyarrow take as they are.

>>> polars.DataFrame(xmlstep.read("orders.xml"))
"""

from xmlstep._errors import XmlstepError, XmlstepWarning
from xmlstep._native import __version__
from xmlstep._rows import Rows, read

__all__ = ["Rows", "XmlstepError", "XmlstepWarning", "__version__", "read"]
