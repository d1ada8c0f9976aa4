"""Reading tables as people and instruments save them."""

from leanfit.tables.reader import read_table
from leanfit.tables.table import Column, Table

__all__ = ["Column", "Table", "read_table"]
