"""Reading tables as people and instruments save them."""

from leanfit.io.readers.reader import read_table
from leanfit.io.readers.table import Column, Table

__all__ = ["Column", "Table", "read_table"]
