"""`tfcost actuals`."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from datetime import UTC, date, datetime
from decimal import Decimal
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
from msgspec.structs import replace

from tfcost.actuals.ledger import Selection
from tfcost.base.errors import TfcostError
from tfcost.cli import outputs
from tfcost.cli.streams import say
from tfcost.cloud import Words
from tfcost.clouds import CLOUDS
from tfcost.config import load as configs
from tfcost.config.search import search_order
from tfcost.config.tags import Tags
from tfcost.config.values import Money, Price
from tfcost.gate.model import EXIT_CODES, Verdict
from tfcost.render import Options
from tfcost.report.model import Report
from tfcost.report.saved import opened_report

if TYPE_CHECKING:
    from tfcost.actuals.billing import Billing
    from tfcost.actuals.model import Actuals

FORMATS = ("text", "markdown", "json", "html")
_PATH = click.Path(path_type=Path, readable=False)


def _day(text: str) -> date:
    try:
        day = date.fromisoformat(text.strip())
    except ValueError:
        day = date.min
    if not 2000 <= day.year < 2200:
        raise ValueError("expected a day such as 2026-11-02")
    return day


def _pair(text: str) -> tuple[str, str]:
    key, _, value = (part.strip() for part in text.partition("="))
    if not (key and value):
        raise ValueError("expected NAME=VALUE")
    return key, value


def _exchange_rate(text: str) -> tuple[str, Decimal]:
    code, rate = _pair(text)
    return code.upper(), Price.parse(rate)


@click.command("actuals")
@click.argument("report", metavar="REPORT.json", type=click.Path(allow_dash=True, readable=False))
@click.option(
    "--export", "exports", type=_PATH, multiple=True, metavar="PATH",
    help="A CUR or FOCUS export, or a folder of them, in place of Cost Explorer.",
)  # fmt: skip
@click.option("--start", type=_day, metavar="DAY", help="The campaign's first day. Cost Explorer needs it.")
@click.option("--end", type=_day, metavar="DAY", help="The last day to count. Default: the latest.")
@click.option("--budget", type=Money.parse, metavar="USD", help="In place of the report's budget.total.")
@click.option("--prepaid", type=Money.parse, metavar="USD", help="A Capacity Block fee paid before --start.")
@click.option("--workload-tag", metavar="KEY", help="Default: tags.workload in the config, or `workload`.")
@click.option("--experiment-tag", metavar="KEY", help="Default: tags.experiment, or `experiment`.")
@click.option("--config", type=_PATH, metavar="FILE", help="Default: the tfcost.yaml nearest the report.")
@click.option("--tag", "tags", type=_pair, multiple=True, metavar="KEY=VALUE", help="Read only what has it.")
@click.option("--account", "accounts", multiple=True, metavar="ID", help="Read only these.")
@click.option(
    "--without", type=click.Choice(["untagged", "other-workloads"]), multiple=True,
    help="Show this spend, but don't count it.",
)  # fmt: skip
@click.option(
    "--exchange-rate", "exchange_rates", type=_exchange_rate, multiple=True, metavar="CODE=USD",
    help="For a bill in another currency, such as EUR=1.08.",
)  # fmt: skip
@click.option("--date-order", type=click.Choice(["dmy", "mdy"]), help="For dates that a spreadsheet rewrote.")
@click.option(
    "--fail-on", type=click.Choice(["spend", "forecast"]), default="spend",
    help="Exit 1 when this passes a limit. Default: spend.",
)  # fmt: skip
@click.option("--profile", metavar="NAME", help="The AWS profile for Cost Explorer.")
@click.option("--format", type=click.Choice(FORMATS), help="Default: text, or an output's extension.")
@click.option("--output", "-o", "outputs", type=_PATH, multiple=True, metavar="FILE", help="Write to a file.")
@click.option("--all", "all_rows", is_flag=True, help="Show every row, however many.")
def command(report: str, exports: tuple[Path, ...], **options: Any) -> int:
    """Hold real spend against a saved estimate and its budget, and say where it is heading.

    It reads Cost Explorer, for which AWS charges $0.01 a call (about six calls, and one for each further
    page), or an export on disk, which is free.

    \b
    Example:
      tfcost estimate plan.json --output report.json
      tfcost actuals report.json --start 2026-11-02
      tfcost actuals report.json --start 2026-11-02 --export cur/

    Exit codes: 0 within budget or no budget, 1 over budget, 2 bad input or a failed call, 3 incomplete.
    """
    targets = outputs.destinations(options)
    for path, name in targets:
        if name not in FORMATS:
            fix = f"The formats are {', '.join(FORMATS)}."
            raise TfcostError(f"`actuals` can't write {name}", fix=fix, place=str(path))
    with opened_report(report) as estimate:
        used = {CLOUDS.of_type(row.type) for row in estimate.infrastructure.resources}
        clouds = [each for each in CLOUDS if each in used and each.billing] or [CLOUDS.default]
        billings = [each.billing() for each in clouds if each.billing]
        actuals = _reconciled(estimate, exports, billings, _selection(report, billings, options), options)
        outputs.write(partial(_render, actuals, [each.words for each in clouds]), targets, options)
    return EXIT_CODES[_by_forecast(actuals) if options["fail_on"] == "forecast" else actuals.status]


def _by_forecast(actuals: "Actuals") -> Verdict:
    """A total whose end can't be foreseen doesn't pass."""
    ahead = actuals.forecast
    if ahead.broken or actuals.status == "fail":
        return "fail"
    is_open = ahead.total is None or ahead.is_overdue
    has_a_total = any(each.name in ("total", "workloads") for each in actuals.limits)
    return "incomplete" if is_open and has_a_total else actuals.status


def _reconciled(
    estimate: Report,
    exports: tuple[Path, ...],
    billings: Sequence["Billing"],
    selection: Selection,
    options: Mapping[str, Any],
) -> "Actuals":
    from tfcost.actuals.causes import planned_rates
    from tfcost.actuals.reconcile import Counting, reconcile
    from tfcost.actuals.suggestions import instance_types

    missing = []
    if exports:
        from tfcost.actuals.exports.read import missing_months, read_exports

        ledger, source = read_exports(exports, selection, billings)
        missing = missing_months(ledger, selection)
    elif len(billings) == 1 and (ask := billings[0].ask):
        ledger, source = ask(
            selection, {*instance_types(estimate), *planned_rates(estimate)}, options["profile"], say
        )
    else:
        raise TfcostError("no one cost API covers this estimate", fix="Give FOCUS exports with --export.")
    counting = Counting(
        budget=options["budget"],
        untagged="untagged" not in options["without"],
        other_workloads="other-workloads" not in options["without"],
        prepaid=options["prepaid"],
        prepaid_kinds=tuple(kind for billing in billings for kind in billing.prepaid),
    )
    return reconcile(estimate, ledger, source, selection, counting, missing)


def _selection(report: str, billings: Sequence["Billing"], options: Mapping[str, Any]) -> Selection:
    today, start, end = datetime.now(UTC).date(), options["start"], options["end"]
    if start and start > min(end or today, today):
        raise TfcostError(f"is after {min(end or today, today)}", fix="Give an earlier day.", place="--start")
    if len(dict(options["tags"])) < len(set(options["tags"])):
        raise TfcostError("gives one key two values", fix="Give each key once.", place="--tag")
    if len(dict(options["exchange_rates"])) < len(set(options["exchange_rates"])):
        raise TfcostError("gives one currency two rates", fix="Give each once.", place="--exchange-rate")
    tags = _configured_tags(report, options["config"])
    workload = options["workload_tag"] or tags.workload or "workload"
    experiment = options["experiment_tag"] or tags.experiment or "experiment"
    if workload == experiment:
        fix = "Give --workload-tag and --experiment-tag different keys."
        raise TfcostError("one tag can't name both the workload and the experiment", fix=fix)
    return Selection(
        today=today,
        start=start,
        end=end,
        workload_tag=workload,
        experiment_tag=experiment,
        tags=dict(options["tags"]),
        accounts=tuple(_account(each, billings) for each in options["accounts"]),
        usd_per_unit=dict(options["exchange_rates"]),
        date_order=options["date_order"],
    )


def _account(text: str, billings: Sequence["Billing"]) -> str:
    """An id that had to be padded is mistyped, as no spreadsheet has been near it."""
    for billing in billings:
        with suppress(ValueError):
            if (
                len(account := billing.account_id(text)) <= len(text.strip().replace("-", ""))
                or account == text
            ):
                return account
    raise TfcostError(f"'{text[:40]}' is not an account id", fix="Give all of its digits.", place="--account")


def _configured_tags(report: str, path: Path | None) -> Tags:
    document = configs.read_document(path or configs.find_config(search_order([Path(report).parent, Path()])))
    # The rest may be valid only with the flags that `estimate` was given.
    document.data = {key: value for key, value in document.data.items() if key == "tags"}
    return configs.load(document).tags


def _render(actuals: "Actuals", words: Sequence[Words], name: str, layout: Options) -> str:
    from tfcost.actuals.page import compose
    from tfcost.render.formats import json, markdown, text

    if name == "json":
        return json.lay_out(actuals)
    if name == "html":
        from tfcost.actuals.charts import forecast_gauge, spend_chart
        from tfcost.render.web.document import Masthead, lay_out

        charts = [*filter(None, [spend_chart(actuals)])]
        page = compose(actuals, None, words)
        page = replace(
            page, leading=[], details=[*(each.words for each in charts), *page.leading, *page.details]
        )
        dated = f"Billed up to {actuals.period.end}" if actuals.period else ""
        names = [each.name for each in actuals.workloads if each.in_estimate]
        return lay_out(page, Masthead("Real spend", names, dated, forecast_gauge(actuals)), layout, charts)
    page = compose(actuals, layout.rows, words)
    return markdown.lay_out(page) if name == "markdown" else text.lay_out(page, layout)
