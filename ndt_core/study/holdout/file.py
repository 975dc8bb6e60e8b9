"""What a run's choices hold of a test file. The command's help reads this, so it imports nothing slow."""

from dataclasses import dataclass

from ndt_core.errors import InputError
from ndt_core.wording import quote

FRAME_NAME = "test frame"  # stands for the file's name, where the rows came as a data frame


@dataclass(frozen=True)
class HoldoutFile:
    """The file whose rows judge the final models. It holds none of them, so any guest may see it."""

    name: str
    sha256: str = ""  # of the file as it was given. A frame has none
    fingerprint: str = ""  # of its typed table, by which two files are told apart. Blank until the file is read
    notices: tuple[str, ...] = ()  # from reading it, in words that quote no cell

    def __str__(self) -> str:
        return self.name

    def refusal(self, cause: object) -> InputError:
        """Return the error that refuses this file. The `cause` is in whole sentences, and ends with the way on."""
        return InputError(f"The test file {quote(self.name)} cannot judge the models. {cause}")
