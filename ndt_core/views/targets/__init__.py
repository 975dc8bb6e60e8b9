"""What is shown differently for classes and for a number. `choice.py` picks between the two."""
