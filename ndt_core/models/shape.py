"""The shape that the analyst wants a card, or a rate sheet, to have."""

from dataclasses import dataclass, fields, replace


@dataclass(frozen=True)
class Shape:
    """What a card or a sheet must look like, whatever that costs. The object is false if nothing is demanded.

    Each field is a *demand*, and has the name of its setting.

    Attributes
    ----------
    bands : int or None
        The most bands of one question, besides its lines for a gap and for any other level.
    must : tuple of str
        The columns that every row is asked about, for points that are not all the same.
    no_only_if : bool
        Whether no question may have an "only if".
    """

    bands: int | None = None
    must: tuple[str, ...] = ()
    no_only_if: bool = False

    def __bool__(self) -> bool:
        return bool(self.demands)

    @property
    def demands(self) -> list[str]:
        """The names of the demands that are made."""
        return [field.name for field in fields(self) if getattr(self, field.name)]

    def without(self, demand: str) -> "Shape":
        """Return the shape with one demand given up.

        >>> Shape(bands=3, no_only_if=True).without("bands").demands
        ['no_only_if']
        """
        return replace(self, **{demand: getattr(ANY_SHAPE, demand)})

    def most_bands(self, usual: int) -> int:
        """Return the limit on bands for a learner that by itself keeps to the `usual` number."""
        if self.bands is None:
            return usual
        return min(self.bands, usual)


ANY_SHAPE = Shape()
