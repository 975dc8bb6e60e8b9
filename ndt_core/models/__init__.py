"""The seed tree, the neural decision tree and the ADTrees, with their JSON and SQL forms."""
