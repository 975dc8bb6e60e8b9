"""Writes the scored file: the analyst's own file with new columns.

Start at `writer.py`, which chooses the format and hands a `Scoring` to one of these:

| Module | Writes | With the help of |
|---|---|---|
| `text_file.py` | Separated text, by lengthening the file's own lines | `text_lines.py`, `record_editor.py` |
| `workbook_file.py` | An xlsx workbook, edited in place or made anew | `sheet_patch.py`, `sheet_ranges.py` |
| `typed_files.py` | Parquet, SPSS and Stata | |
| `plain_table.py` | The table alone, as CSV or for the others | `csv_cells.py` |
"""
