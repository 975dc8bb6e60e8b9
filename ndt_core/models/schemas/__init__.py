"""The stored form of a model, in one module for each version of the model file."""
