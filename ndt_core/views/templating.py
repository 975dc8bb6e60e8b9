"""Jinja, with everything escaped."""

from typing import Any

import jinja2

from ndt_core.views import palette


def _tidy(value: Any) -> Any:
    if isinstance(value, float):
        return f"{value:.2f}".rstrip("0").rstrip(".")
    if type(value) is str and not value.isprintable():  # XML allows no control characters
        return "".join(letter if letter.isprintable() else " " for letter in value)
    return value


_ENVIRONMENT = jinja2.Environment(
    loader=jinja2.PackageLoader("ndt_core.views"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    finalize=_tidy,
    trim_blocks=True,
    lstrip_blocks=True,
)


def render(template: str, **values: Any) -> str:
    return _ENVIRONMENT.get_template(template).render(palette=palette, **values)
