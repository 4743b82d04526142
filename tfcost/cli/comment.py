"""`tfcost comment`."""

import os
from collections.abc import Callable
from decimal import Decimal
from functools import partial
from pathlib import Path
from typing import Any, TypeVar, cast

import click
from msgspec.structs import replace

from tfcost.base.errors import EXIT_ERROR, TfcostError
from tfcost.base.quantities import ZERO, parse_money
from tfcost.cli.pull_request import forge_of, pull_request_options, self_approval_option, tag_of
from tfcost.cli.streams import print_report, say
from tfcost.gate.model import Verdict
from tfcost.pull_request.base.changes import is_policy
from tfcost.pull_request.forges.approvals import is_plainly_approved, settled
from tfcost.pull_request.forges.ci import kind_named
from tfcost.pull_request.forges.forge import Forge
from tfcost.pull_request.forges.grants import standing_grants
from tfcost.pull_request.forges.marker import check_tag
from tfcost.pull_request.forges.model import CommitStatus, Grant
from tfcost.pull_request.forges.publishing import Publication, publish
from tfcost.pull_request.forges.record import KeptRecord, Record
from tfcost.render.comment import NO_REPORT, Style, comment_body, is_news, no_report_body, status_line
from tfcost.report.approval import figures_of
from tfcost.report.model import Report
from tfcost.report.saved import load_report

T = TypeVar("T")
_SUMMARY_ROOM = 250_000  # characters, of up to 4 bytes each; a step's summary holds 1 MiB
_DONE = {
    "created": "Posted the comment.",
    "updated": "Updated the comment.",
    "unchanged": "The comment is up to date.",
}
# A report, or the reason why there is none.
Subject = Report | str


@click.command("comment")
@click.argument(
    "report", metavar="REPORT.json", required=False, type=click.Path(allow_dash=True, readable=False)
)
@pull_request_options
@click.option("--quiet", is_flag=True, help="Start no comment if no cost changes. An earlier one is updated.")
@click.option("--quiet-below", metavar="USD", help="The same, for any change under this sum, such as 500.")
@click.option(
    "--hide-rates", is_flag=True, help="Leave out rates, and the working that would give them away."
)
@click.option(
    "--show-rates", is_flag=True, help="Show rates even if some are your own. They are hidden then."
)
@click.option("--approval-label", default="", metavar="NAME", help="Name the label that would approve it.")
@self_approval_option
@click.option(
    "--no-report",
    type=click.Choice(list(NO_REPORT)),
    help="In place of a report: pass as nothing changed, or hold the merge as the plan failed.",
)
@click.option("--dry-run", is_flag=True, help="Print the comment. Needs no token, and makes no call.")
def command(report: str | None, no_report: str | None, dry_run: bool, **options: Any) -> int:
    """Post or update the pull request's comment, and set its commit status.

    The pull request is found from the CI's variables, and the token in GITHUB_TOKEN, GITLAB_TOKEN,
    GITEA_TOKEN, BITBUCKET_TOKEN or SYSTEM_ACCESSTOKEN.

    \b
    Example:
      tfcost estimate plan.json --output report.json
      tfcost comment report.json --tag prod

    Exit codes: 0 once posted, whatever the verdict; 2 if not, and the report is then printed.
    """
    if (report is None) == (no_report is None):
        raise click.UsageError("Give either REPORT.json or --no-report.")
    subject: Subject = no_report or load_report(report or "")
    quiet = _quiet_below(options)
    style = Style(
        hide_rates=True if options["hide_rates"] else False if options["show_rates"] else None,
        tag=tag_of(options),
        approval_label=options["approval_label"],
        allows_self_approval=options["allow_self_approval"],
    )
    try:
        check_tag(style.tag)
        forge = forge_of(options, may_call=not dry_run)
    except TfcostError as error:
        if dry_run:
            return _preview(subject, style, options["forge"], error)
        return _conclude(subject, style, Publication("", "", "failed", "failed", errors=[error]))
    style = replace(
        style, html=forge.renders_html, commit=forge.target.commit, by_label=forge.names_labellers
    )
    if dry_run:
        outcome = publish(forge, partial(_body, subject, style), tag=style.tag, dry_run=True)
        print_report(outcome.text)
        if quiet is not None and not _starts_comment(subject, quiet):
            why = "The change is under --quiet-below" if quiet else "No cost changes"
            say(f"{why}, so this would only update an earlier comment.")
        say(f"Nothing was sent. The status {outcome.context} would be: {_status(subject).description}")
        return 0
    subject, outcome = _post(forge, subject, style, quiet)
    return _conclude(subject, style, outcome)


def _quiet_below(options: dict[str, Any]) -> Decimal | None:
    """The sum under which a change starts no comment. None if every report does."""
    if options["quiet_below"] is None:
        return ZERO if options["quiet"] else None
    try:
        if (below := parse_money(options["quiet_below"])) < 0:
            raise ValueError("expected a sum of 0 or more")
    except ValueError as error:
        raise TfcostError(str(error), place="--quiet-below") from None
    return below


def _post(forge: Forge, subject: Subject, style: Style, quiet: Decimal | None) -> tuple[Subject, Publication]:
    given = subject if isinstance(subject, Report) else None
    try:
        kept, grants = KeptRecord(forge, style.tag), _grants(forge, style.approval_label, given)
        report, approved = settled(kept, given, grants, allow_self=style.allows_self_approval)
    except TfcostError as error:
        # Writing now could lose the amounts approved, and a plain --approved can't be checked without them.
        outcome = publish(
            forge, None, tag=style.tag, status=None if is_plainly_approved(given) else _status(subject)
        )
        errors = [error, *(each for each in outcome.errors if str(each) != str(error))]
        return subject, replace(outcome, comment="failed", errors=errors)
    if report and given and report.gate.result != given.gate.result:
        reasons = report.gate.approval.exceeded if report.gate.approval else []
        say(" ".join(["Warning: --approved doesn't cover this, so the status holds the merge.", *reasons]))
    subject = report or subject
    overtaken = _or_else(False, kept.is_overtaken)
    if overtaken:
        say("The comment is for a newer commit than this job's, so it was left as it is.")
    style = replace(style, is_labelled=bool(grants))
    shown = figures_of(report) if report else None
    return subject, publish(
        forge,
        None if overtaken else partial(_body, subject, style),
        tag=style.tag,
        payload=Record(_or_else("", forge.commit), shown, approved, style.allows_self_approval).payload(),
        status=_status(subject),
        create=_starts_comment(subject, quiet),
    )


def _grants(forge: Forge, label: str, report: Report | None) -> list[Grant]:
    """Only a plain --approved rests on them here. Otherwise the comment goes up without."""
    read = partial(standing_grants, forge, label)
    return [] if not label else read() if is_plainly_approved(report) else _or_else([], read)


def _or_else(default: T, read: Callable[[], T]) -> T:
    try:
        return read()
    except TfcostError as error:
        say(f"Warning: {error}")
        return default


def _starts_comment(subject: Subject, quiet: Decimal | None) -> bool:
    if not isinstance(subject, Report):
        return False
    return quiet is None or (is_news(subject) and not _is_small(subject, quiet))


def _is_small(report: Report, below: Decimal) -> bool:
    """No figure moves by that much either way, and there is nothing else for a reviewer to know."""
    held, campaign = report.infrastructure, report.campaign_before
    moves = (
        held.change.monthly,
        held.change.monthly_max,
        held.one_time,
        held.after.prepaid_monthly - held.before.prepaid_monthly,
        campaign.total_change if campaign and campaign.changed else ZERO,
    )
    return (
        report.gate.status not in ("fail", "incomplete")
        and not (report.policy and any(map(is_policy, report.policy.changes)))
        and held.change.is_known
        and not any(row.unpriced and row.action not in ("no-op", "delete") for row in held.resources)
        and all(each is not None and abs(each) < below for each in moves)
    )


def _body(subject: Subject, style: Style, room: int) -> str:
    return (
        comment_body(subject, style, room) if isinstance(subject, Report) else no_report_body(subject, style)
    )


def _status(subject: Subject) -> CommitStatus:
    if isinstance(subject, Report):
        return CommitStatus(subject.gate.result, status_line(subject))
    verdict, _, title, words = NO_REPORT[subject]
    return CommitStatus(cast(Verdict, verdict), f"{title}. {words}")


def _preview(subject: Subject, style: Style, forge_name: str | None, why: TfcostError) -> int:
    """A dry run outside any pull request, such as on a laptop."""
    kind = kind_named(forge_name or "github")
    check_tag(style.tag)
    print_report(
        _body(
            subject,
            replace(style, html=kind.renders_html, by_label=kind.names_labellers),
            kind.size_limit.amount,
        )
    )
    say(f"Nothing was sent. Without --dry-run, this would have stopped it: {why}")
    return 0


def _conclude(subject: Subject, style: Style, outcome: Publication) -> int:
    """Whatever became of the comment, the report reaches the job's summary, and the log if need be."""
    summary = os.environ.get("GITHUB_STEP_SUMMARY")
    is_lost = outcome.comment == "failed"
    text = _body(subject, replace(style, html=True), _SUMMARY_ROOM) if summary or is_lost else ""
    if summary:
        try:
            with Path(summary).open("a", encoding="utf-8", errors="replace") as file:
                file.write(f"{text}\n")
        except OSError as error:
            say(f"Warning: the job's summary can't be written: {error.strerror}. Check GITHUB_STEP_SUMMARY.")
    if is_lost:
        print_report(text)
    if outcome.comment in _DONE:
        say(f"{_DONE[outcome.comment]} {outcome.url}".rstrip())
    if outcome.status == "set":
        say(f"Set the status {outcome.context}: {_status(subject).description}")
    for warning in outcome.warnings:
        say(f"Warning: {warning}")
    for failure in outcome.errors:
        say(f"Error: {failure}")
    return EXIT_ERROR if outcome.errors else 0
