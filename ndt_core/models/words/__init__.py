"""A model's description in the analyst's words. Start at `model_wording.py`."""
