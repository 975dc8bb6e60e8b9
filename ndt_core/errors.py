"""The errors that are shown to the analyst as they are."""


class InputError(ValueError):
    """Something that the analyst can mend. The message names the cause and the remedy."""


class StoreError(InputError):
    """The store cannot be read or written just now. Nothing in it is damaged."""
