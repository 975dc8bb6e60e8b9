"""Trees as drawings: `diagram.py` makes the boxes, and `drawing.py` lays them out."""
