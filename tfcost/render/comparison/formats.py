"""A comparison in each of its formats."""

from collections.abc import Callable

from tfcost.advice.compare.comparison import Comparison
from tfcost.render import Options
from tfcost.render.comparison.compose import compose
from tfcost.render.comparison.sheet import options_as_csv
from tfcost.render.formats import json, markdown, text


def _html(comparison: Comparison, options: Options) -> str:
    from tfcost.render.web.document import Masthead, lay_out

    masthead = Masthead("Options compared", [], f"Rates as of {comparison.rates_as_of}")
    return lay_out(compose(comparison, options.rows), masthead, options)


FORMATS: dict[str, Callable[[Comparison, Options], str]] = {
    "csv": lambda comparison, _: options_as_csv(comparison),
    "html": _html,
    "json": lambda comparison, _: json.lay_out(comparison),
    "markdown": lambda comparison, options: markdown.lay_out(compose(comparison, options.rows)),
    "text": lambda comparison, options: text.lay_out(compose(comparison, options.rows), options),
}


def render_comparison(comparison: Comparison, format: str, options: Options) -> str:
    return FORMATS[format](comparison, options)
