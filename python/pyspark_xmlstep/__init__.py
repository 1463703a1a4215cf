"""Spark registers the `DefaultSource` of every package whose name starts with `pyspark_`."""

from xmlstep.spark import XmlstepSource as DefaultSource

__all__ = ["DefaultSource"]
