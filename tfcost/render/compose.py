"""Puts the sections in the order in which a reviewer needs them."""

from tfcost.base.quantities import plain
from tfcost.render.cents import without_cents
from tfcost.render.page import Fact, Page
from tfcost.render.sections import campaign, caveats, certainty, headline, resources, savings, stacks
from tfcost.report.folding import Folded, fold
from tfcost.report.model import Report

MOST_LEADING = 10


def compose(report: Report, rows: int | None, *, lead_with_changes: bool = False) -> Page:
    return as_displayed(compose_in_dollars(report, rows, lead_with_changes=lead_with_changes), report)


def as_displayed(page: Page, report: Report) -> Page:
    """Rounded, and in the report's display currency. It comes after any other change to a page's words."""
    page = without_cents(page)
    if report.display_currency is None:
        return page
    from tfcost.render.currency import in_currency

    return in_currency(page, report.display_currency)


def compose_in_dollars(
    report: Report, rows: int | None, *, lead_with_changes: bool = False, folded: list[Folded] | None = None
) -> Page:
    held, total = report.infrastructure, report.total
    folded = fold(held) if folded is None else folded
    few = None if rows is None else min(rows, MOST_LEADING)
    checks = caveats.checks_section(report)
    needs_action = report.gate.status in ("fail", "incomplete")
    best_savings, all_savings = savings.savings_sections(report, rows)
    by_stack = stacks.stacks_section(held, few if lead_with_changes else rows)
    leading = [
        resources.changes_section(folded) if lead_with_changes else None,
        by_stack if lead_with_changes else None,
        caveats.unpriced_section(folded, few),
        caveats.warnings_section(report, few),
        checks if needs_action else None,
        *best_savings,
    ]
    details = [
        caveats.notes_section(report, rows),
        caveats.assumptions_section(report, rows),
        None if needs_action else checks,
        campaign.bill_section(total, report.words) if total else None,
        campaign.months_section(total) if total else None,
        *(campaign.workload_section(report, workload) for workload in report.workloads[:rows]),
        campaign.drivers_section(total) if total else None,
        *all_savings,
        None if lead_with_changes else by_stack,
        resources.pools_section(held, rows),
        resources.resources_section(held, folded, rows),
        resources.ignored_section(held, rows),
        caveats.sources_section(report),
    ]
    (lead, *facts), currency = headline.facts(report), "USD"
    if display := report.display_currency:
        dated = f" as of {display.as_of}" if display.as_of else ""
        currency = f"US$1 = {display.code} {plain(display.per_usd, 12)}{dated}"
        detail = f"at {currency}, as declared; limits and {report.words.cloud}'s rates are in US$"
        facts.append(Fact("Currency", display.code, detail, "currency"))
    page = Page(
        report.gate.status,
        headline.verdict(report),
        headline.reason(report),
        facts,
        list(filter(None, leading)),
        list(filter(None, details)),
        f"tfcost {report.tfcost_version}. {currency}; a month is 730 hours. "
        f"Rates as of {report.catalog.as_of}.",
        lead,
        certainty.may_go_over(report),
    )
    if report.policy or report.gate.approval:
        from tfcost.render.sections.review import with_review

        page = with_review(page, report, rows)
    return page
