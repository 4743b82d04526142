"""Jinja2, for the first config. Reports do without it, to start sooner."""

from collections.abc import Callable, Mapping
from typing import Any

from tfcost.base import bundled

Filters = Mapping[str, Callable[..., Any]]


def fill(name: str, filters: Filters, /, **values: Any) -> str:
    from jinja2 import Environment, FileSystemLoader, StrictUndefined

    environment = Environment(
        loader=FileSystemLoader(bundled.TEMPLATES),
        undefined=StrictUndefined,
        optimized=False,  # a template is filled once, so compiling it quickly counts for more
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters.update(filters)
    return environment.get_template(name).render(values)
