"""Reading Parquet: a document in each row."""

from collections.abc import Iterator
from importlib.util import find_spec
from typing import Any

from bist.core.errors import missing_extra
from bist.formats.inputs import Input
from bist.formats.rows import Row, library_errors, plain_value, segments_of_rows
from bist.formats.segment import Pause, Segment


def read(file: Input) -> Iterator[Segment | Pause]:
    return segments_of_rows(_rows(file), file)


def parquet_library() -> Any:
    """The module `pyarrow`, which is an extra."""
    if not find_spec("pyarrow"):
        raise missing_extra("Parquet needs PyArrow", "parquet")
    import pyarrow.parquet

    return pyarrow


def _rows(file: Input) -> Iterator[Row]:
    path = file.path("parquet")
    arrow = parquet_library()
    with library_errors(path, "Parquet"), open(path, "rb") as stream:
        batches = arrow.parquet.ParquetFile(stream).iter_batches(batch_size=1000)
        records = (record for batch in batches for record in batch.to_pylist())
        for number, record in enumerate(records, 1):
            yield Row(number, {name: plain_value(value) for name, value in record.items()})
