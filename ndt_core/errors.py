"""The errors that are shown to the analyst as they are."""


class InputError(ValueError):
    """Something that the analyst can mend. The message names the cause and the remedy.

    Examples
    --------
    >>> from ndt_core import InputError, analyze
    >>> try:
    ...     analyze("sample_data/penguins.csv", "speces")
    ... except InputError as error:
    ...     print(error)
    There is no column "speces". Did you mean "species"?
    """


class StoreError(InputError):
    """The store cannot be read or written just now. Nothing in it is damaged."""
