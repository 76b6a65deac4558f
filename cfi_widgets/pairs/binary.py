"""Parquet files and xlsx workbooks."""

import io
import warnings
from zipfile import ZipFile

from cfi_widgets.pairs.content import DAMAGED, check_size
from cfi_widgets.pairs.header import TextColumns, find_header, table_under
from cfi_widgets.pairs.refusals import listed
from cfi_widgets.pairs.table import Row, Table


def read_parquet(data: bytes) -> Table:
    import pyarrow
    from pyarrow import parquet

    try:
        file = parquet.ParquetFile(pyarrow.BufferReader(data))
        groups = map(file.metadata.row_group, range(file.num_row_groups))
        check_size(sum(group.total_byte_size for group in groups))
        # That size counts a repeated text once, so the rows are measured as they come.
        batches, size = [], 0
        for batch in file.iter_batches(batch_size=256):
            batches.append(batch)
            check_size(size := size + batch.nbytes, at_least=True)
        content = pyarrow.Table.from_batches(batches, file.schema_arrow).flatten()
    except (pyarrow.ArrowException, OSError) as error:
        raise ValueError(f"it is a damaged Parquet file ({error!s:.200}).") from None
    rows = zip(*(column.to_pylist() for column in content.columns), strict=True)
    return Table(content.column_names, list(enumerate(map(list, rows), 1)), has_types=True)


def read_xlsx(data: bytes, sheet: str | None, text_columns: TextColumns) -> Table:
    sheets = _sheets(data, values=True)
    if sheet is not None and sheet not in sheets:
        raise ValueError(f"it has no sheet {sheet!r:.60}, only {listed(sheets)}.")
    headers = {n: find_header(sheets[n], text_columns) for n in sheets if sheet in (None, n)}
    known = [name for name, header in headers.items() if header.is_known]
    if len(known) > 1:
        raise ValueError(f"the sheets {listed(known)} all hold pairs. Choose one with sheet=.")
    name = known[0] if known else max(headers, key=lambda name: len(sheets[name]))
    table = table_under(headers[name], sheets[name])
    if not known and len(headers) > 1:
        table.notes.append(f"Only the sheet {name!r} was read; pass sheet= for another.")
    if blank := set(table.blank_lines):
        # A formula that no spreadsheet has computed yet reads as an empty cell.
        for line, cells in _sheets(data, values=False)[name]:
            if line in blank and any(str(cell).startswith("=") for cell in cells):
                table.drop(line, "formula with no value")
    return table


def _sheets(data: bytes, *, values: bool) -> dict[str, list[Row]]:
    from openpyxl import load_workbook
    from openpyxl.utils.escape import unescape

    sheets = {}
    try:
        with ZipFile(io.BytesIO(data)) as archive:
            check_size(sum(item.file_size for item in archive.infolist()))
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # They are about styles, which we do not read.
            book = load_workbook(io.BytesIO(data), read_only=True, data_only=values)
            for sheet in book.worksheets:
                sheet.reset_dimensions()  # Some programs write a wrong size.
                grid = [[unescape(c) if isinstance(c, str) else c for c in r] for r in sheet.values]
                width = max([1, *map(len, grid)])
                sheets[sheet.title] = [
                    (line, cells + [None] * (width - len(cells)))
                    for line, cells in enumerate(grid, 1)
                ]
    except (*DAMAGED, KeyError, SyntaxError) as error:
        raise ValueError(
            f"it is an archive but no xlsx workbook, or is damaged ({error!s:.200}). Unpack it, "
            "or save it as xlsx or CSV."
        ) from None
    return sheets
