"""The forms that fitted models take. Start at `form.py`."""
