"""Users' tables, in and out. Every command reads its tables here."""

from naisho.tables.cells import label_key
from naisho.tables.reading import read_table
from naisho.tables.table import Table
from naisho.tables.writing import csv_text

__all__ = ["Table", "csv_text", "label_key", "read_table"]
