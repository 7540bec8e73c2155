"""Parquet, where pyarrow is installed."""

import io
from collections.abc import Iterator
from importlib import import_module

from scrimmage.tables.columns import Columns
from scrimmage.tables.limits import check_size
from scrimmage.tables.row import Row
from scrimmage.util.errors import InputError
from scrimmage.util.extras import require


def read(data: bytes, source: str, columns: Columns) -> Iterator[Row]:
    """Reads the known columns only."""
    require(f"Reading {source}", "parquet", "pyarrow")
    arrow, parquet = import_module("pyarrow"), import_module("pyarrow.parquet")
    try:
        file = parquet.ParquetFile(io.BytesIO(data))
        headings = file.schema_arrow.names
        known = {name: headings[index] for name, index in columns.locate(headings, source).items()}
        groups = map(file.metadata.row_group, range(file.num_row_groups))
        unpacked = sum(group.total_byte_size for group in groups)
        check_size(f"{source}, unpacked,", size=unpacked, values=file.metadata.num_rows * len(known))
        size = number = 0
        for batch in file.iter_batches(batch_size=64, columns=list(known.values()), use_threads=False):
            size += batch.nbytes  # A repeated value is stored once, so the file's own figure can be far too low.
            check_size(f"{source}, unpacked,", size=size)
            for record in batch.to_pylist():
                number += 1
                yield Row(source, f"row {number}", {name: record[key] for name, key in known.items()}, {}, flat=False)
    except InputError:
        raise
    except (arrow.ArrowException, OSError, ValueError, OverflowError):
        raise InputError(f"{source} is damaged, or is not a Parquet file. Write it again.") from None
