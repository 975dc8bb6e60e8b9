"""The column that a rate is per unit of."""

from dataclasses import dataclass

from ndt_core.tables.column_format import ColumnFormat


@dataclass(frozen=True)
class Exposure:
    """A column that says for how long, or over how many, each row's events were counted, and how it was read."""

    column: str
    format: ColumnFormat | None = None

    def rate_of(self, target: str) -> str:
        """Return the rate in words. A duration is held as a number of seconds.

        >>> Exposure("holders").rate_of("claims")
        'claims per unit of holders'
        """
        if self.format is not None and self.format.display != "number":
            return f"{target} per second of {self.column}"
        return f"{target} per unit of {self.column}"
