"""What a model computes, as data that words, drawings, SQL and files are made from. Start at `description.py`."""
