"""The detectors that mend a column's cells. They run first, in this order, and need no target."""

from ndt_core.preparation.audit.filled_down import fill_down_repairs
from ndt_core.preparation.audit.gap_codes import gap_code_repairs
from ndt_core.preparation.audit.mixed_units import mixed_unit_repairs

# Gaps are filled before codes become gaps, as a code must not take its neighbour's value. New rows go the same way.
CELL_DETECTORS = (mixed_unit_repairs, fill_down_repairs, gap_code_repairs)
