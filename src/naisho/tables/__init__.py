"""Users' tables and graphs, in and out. Every command reads its files here."""

from naisho.tables.cells import MISSING, exactly, label_key
from naisho.tables.graphs import read_graph
from naisho.tables.private import read_private_columns
from naisho.tables.reading import NoRowsError, read_table
from naisho.tables.sources import as_table
from naisho.tables.table import Table
from naisho.tables.writing import csv_text

__all__ = [
    "MISSING",
    "NoRowsError",
    "Table",
    "as_table",
    "csv_text",
    "exactly",
    "label_key",
    "read_graph",
    "read_private_columns",
    "read_table",
]
