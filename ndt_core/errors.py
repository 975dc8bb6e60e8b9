"""The one kind of error that is shown to the analyst as it is."""


class InputError(ValueError):
    """Something that the analyst can mend. The message names the cause and the remedy."""
