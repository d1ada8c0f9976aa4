"""Reading tables as people and instruments save them."""

from leanfit.io.readers.reader import read_table
from leanfit.io.readers.table import Column, DataTable

__all__ = ["Column", "DataTable", "read_table"]
