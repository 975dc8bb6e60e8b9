"""The detectors that mend a column's cells. They run first, in this order, and need no target."""

from ndt_core.preparation.audit.gap_codes import gap_code_repairs

CELL_DETECTORS = (gap_code_repairs,)
