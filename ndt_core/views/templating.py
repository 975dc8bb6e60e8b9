"""Fills the Jinja templates of the folder `templates`, with every value escaped."""

from typing import Any

import jinja2

from ndt_core.views import palette


def _tidy_value(value: Any) -> Any:
    """Return a value as a template prints it: a float with at most two decimals, and a text that is printable."""
    if isinstance(value, float):
        return f"{value:.2f}".rstrip("0").rstrip(".")
    # XML allows no control characters. `Markup` is a subclass of `str`, and passes as it is.
    if type(value) is str and not value.isprintable():
        return "".join(letter if letter.isprintable() else " " for letter in value)
    return value


_ENVIRONMENT = jinja2.Environment(
    loader=jinja2.PackageLoader("ndt_core.views"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    finalize=_tidy_value,
    trim_blocks=True,
    lstrip_blocks=True,
)


def render(template: str, **values: Any) -> str:
    """Return the template of this file name, filled with the values. Every template can also read `palette`."""
    return _ENVIRONMENT.get_template(template).render(palette=palette, **values)
