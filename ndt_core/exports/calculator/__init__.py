"""A card or a rate sheet as a workbook with live formulas. Like the SQL, it is a reader of the model's description.

    typed cells → `cells.py` → `derived.py` → `questions.py` → `results.py` → `workbook.py`

Each of the middle four adds steps to one `Working`, which `workbook.py` lays out twice: for the form, and for every row
of the sheet of many rows. Only functions that Excel 2007 had are used, and none needs to be entered as an array.
"""
