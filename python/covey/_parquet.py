"""Reads a Parquet file through pyarrow, for python/bindings/parquet.cpp."""

from __future__ import annotations

from typing import Any

import numpy as np


def read(path: bytes, most_cells: float, most_bytes: int) -> dict[str, Any]:
    """The `rows` and `columns`, or else a `fault`."""
    try:
        import pyarrow
        import pyarrow.parquet
    except ImportError:
        return {"fault": "Parquet is read through pyarrow. Install that, or use CSV."}
    try:
        # Not by its name, which Arrow might take for an address on a network.
        with open(path, "rb") as file:  # noqa: PTH123 (the name may be in any encoding)
            data = pyarrow.parquet.read_metadata(file)
            cells = size = 0
            for group in map(data.row_group, range(data.num_row_groups)):
                for chunk in map(group.column, range(group.num_columns)):
                    cells += max(chunk.num_values, group.num_rows)
                    size += chunk.total_uncompressed_size
            if cells > most_cells or size > most_bytes:
                limit = f"{most_cells / 1e6:g} million cells or {most_bytes // 10**6} MB"
                return {"fault": f"it unpacks to over {limit}. Keep only what is in use."}
            # Text stays in its dictionary, where one long value is not repeated for each row.
            reader = pyarrow.parquet.ParquetFile(file, read_dictionary=range(data.num_columns))
            nested = [f.name for f in reader.schema_arrow if pyarrow.types.is_nested(f.type)]
            flat = [name for name in reader.schema_arrow.names if name not in nested]
            table = reader.read(list(dict.fromkeys(flat)), use_threads=False)
    except (OSError, pyarrow.ArrowException) as error:
        return {"fault": f"cannot be read as Parquet ({error}). Write it again, or use CSV."}
    columns = [
        {"name": name, **_numbers(cells)}
        for name, cells in zip(table.column_names, table.columns, strict=True)
    ]
    columns += [{"name": name, "type": "list or record"} for name in nested]
    return {"rows": data.num_rows, "columns": columns}


def _numbers(cells: Any) -> dict[str, Any]:
    import pyarrow

    coded = pyarrow.types.is_dictionary(cells.type)
    try:
        chunks = [
            chunk.dictionary.cast("double", safe=False).take(chunk.indices)
            if coded
            else chunk.cast("double", safe=False)
            for chunk in cells.chunks
        ]
    except pyarrow.ArrowException:
        return {"type": "text" if coded else str(cells.type)}
    numbers = pyarrow.chunked_array(chunks, "double")
    empty = np.argmax(numbers.is_null().to_numpy()) if numbers.null_count else None
    return {"values": numbers.to_numpy(), "first_empty": empty}
