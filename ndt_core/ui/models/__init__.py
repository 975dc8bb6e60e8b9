"""The Trees and Predict pages: read a model, and put it to work."""
