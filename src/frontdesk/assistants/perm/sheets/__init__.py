"""Case lists as firms keep them, in CSV, XLSX or JSON."""

from .columns import FIELDS
from .dates import Order
from .reader import MAX_BYTES, Column, Reading, Remark, Row, read_cases

__all__ = ["FIELDS", "MAX_BYTES", "Column", "Order", "Reading", "Remark", "Row", "read_cases"]
