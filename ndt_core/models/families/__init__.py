"""A file or folder for each family of models."""
