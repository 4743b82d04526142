"""The whole report, for programs."""

from tfcost.render import Options
from tfcost.report.model import Report
from tfcost.report.saved import encode

EXTENSIONS = (".json",)
DETAIL = ("bill_items", "charts")


def render(report: Report, options: Options) -> str:
    return lay_out(report)


def lay_out(value: object) -> str:
    return encode(value)
