"""The JSON of a run, in the store and in a run file, with one schema for each version."""
