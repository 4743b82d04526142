"""The sections on an approval, and on what a pull request changes in the config."""

from msgspec.structs import replace

from tfcost.base.quantities import dollars
from tfcost.base.text import Text, join
from tfcost.gate.model import Figures, Gate, Verdict
from tfcost.render.page import Code, Note, Page, Row, Section, Table
from tfcost.render.sections import headline
from tfcost.report.approval import BY_COMMENT, figures_of
from tfcost.report.model import Policy, Report

_KEYS_PER_ROW = 10  # a changed key matters more than a row of another list, so more are shown
_LONGEST_VALUE = 200


def with_review(page: Page, report: Report, rows: int | None) -> Page:
    gate, policy = report.gate, report.policy
    causes = [each for each in page.leading if each.kind in ("changes", "stacks")]
    first = [_approval_section(gate), *causes, _policy_section(policy, report, rows) if policy else None]
    page = replace(
        page, leading=[*filter(None, first), *(each for each in page.leading if each not in causes)]
    )
    if policy and policy.file and not policy.adopted:
        page = replace(page, footer=f"{page.footer} Policy from `{policy.ref}`.")
    return replace(page, status=gate.result, verdict=verdict(report))


def verdict(report: Report) -> str:
    gate, words = report.gate, headline.verdict(report)
    if gate.approval is None or gate.status in ("pass", "none"):
        return words
    return f"{words}, approved" if gate.is_approved else f"{words}, needs approval again"


def _amounts(figures: Figures) -> str:
    amounts = figures.amounts
    wordings = {"total": "in total", "monthly": "a month", "monthly_max": "a month at full scale"}
    if amounts.get("monthly_max") == amounts.get("monthly"):
        del wordings["monthly_max"]
    if amounts.get("one_time"):
        wordings["one_time"] = "paid once"
    parts = [Text(dollars(amounts[name]), f" {words}") for name, words in wordings.items() if name in amounts]
    return join(" and ", (join(", ", parts[:-1]), *parts[-1:]))


def _approval_section(gate: Gate) -> Section | None:
    approval = gate.approval
    if approval is None or approval.figures is None:
        return None
    who = f" by `{approval.by}`" if approval.by else ""
    if gate.is_approved:
        unpriced = ", plus what is unpriced" if "unpriced" in approval.figures.doubts else ""
        amounts = Text("Up to ", _amounts(approval.figures), f"{unpriced}.")
        return Section(
            f"Approved{who}",
            footer=Text(amounts, " A push that costs more needs approval again."),
            kind="approval",
        )
    if gate.status in ("pass", "none"):
        return None
    again = "Remove the label and add it again"
    if approval.grant and approval.grant.startswith(BY_COMMENT):
        again = "Post the approving comment again"
    if approval.grant is None:
        again = "Run the job once without `--approved` and then with it"
    notes = [Note(each) for each in approval.exceeded]
    return Section(
        f"The approval{who} doesn't cover this",
        notes=notes,
        footer=f"{again}, to approve these figures.",
        kind="approval",
    )


def _policy_section(policy: Policy, report: Report, rows: int | None) -> Section | None:
    if policy.file and not policy.changes:
        return None
    shown = policy.changes[: None if rows is None else rows * _KEYS_PER_ROW]
    cells = [Row([Code(each.key), _value(each.before), _value(each.after)]) for each in shown]
    left = len(policy.changes) - len(shown)
    more = f"And {left:,} more." if left else ""
    return Section(
        f"Changes to the config ({len(policy.changes):,})" if policy.changes else "Config",
        table=Table(["Key", "Before", "After"], cells, 3) if cells else None,
        footer=join(" ", [more, _which_applies(policy, report.gate), _as_proposed(policy, report)]),
        kind="config",
    )


def _which_applies(policy: Policy, gate: Gate) -> str:
    if policy.file is None:
        own = "so this pull request's own applies" if policy.changes else "and this pull request adds none"
        return f"There is no config on `{policy.ref}`, {own}."
    if policy.adopted:
        return f"This pull request's own config applies{', as it is approved' if gate.is_approved else ''}."
    if not policy.fingerprints:
        return ""
    return f"Apart from `workloads`, the config that applies is `{policy.file}` on `{policy.ref}`."


def _as_proposed(policy: Policy, report: Report) -> str:
    """What holds once it is merged. Approval is named only where it would change what blocks the merge."""
    if policy.adopted or not (policy.proposed and policy.proposed_status):
        return ""
    outcome, is_blocked = _outcome(policy.proposed, policy.proposed_status), bool(report.gate.exit_code)
    is_same = outcome == _outcome(figures_of(replace(report, policy=None)), report.gate.status)
    if is_same and not (is_blocked and policy.file):
        return ""
    # With no config on the base, only its catalogs are held against the pull request.
    own = "this pull request's own" if policy.file else "this pull request's own catalog"
    if is_blocked:
        return Text(f"Approval adopts {own}, which gives ", outcome, ".")
    return Text(f"Once merged, {own} gives ", outcome, ".")


def _outcome(figures: Figures, status: Verdict) -> Text:
    floor = "at least " if "unpriced" in figures.doubts else ""
    return Text(floor, _amounts(figures), f" ({headline.VERDICTS[status].lower()})")


def _value(typed: str | None) -> str:
    if typed is None:
        return "not set"
    return Code(typed if len(typed) <= _LONGEST_VALUE else f"{typed[:_LONGEST_VALUE]}…")
