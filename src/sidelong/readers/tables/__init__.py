"""From bytes and data frames to a table of text. Nothing here knows what an exam is."""

from sidelong.readers.table import Row, Table
from sidelong.readers.tables.files import File, read_table

__all__ = ["File", "Row", "Table", "read_table"]
