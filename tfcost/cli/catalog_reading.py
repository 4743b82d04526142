"""tfcost catalog show and check: the subcommands that only read."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import UTC, datetime
from decimal import Decimal
from pathlib import Path

import click
import msgspec

from tfcost.base.errors import TfcostError, did_you_mean
from tfcost.base.quantities import counted, first_few, plain
from tfcost.base.terminal import printable_json
from tfcost.catalog import lookup
from tfcost.catalog.age import STALE_AFTER_DAYS
from tfcost.catalog.audit import Audit, Finding, audit
from tfcost.catalog.layers import Catalog, file_layer, open_catalog
from tfcost.cli.streams import print_lines
from tfcost.clouds import CLOUDS

EXIT_INVALID, EXIT_INCOMPLETE = 2, 3
MOST_NAMED = 6


def _split_regions(_context: click.Context, _option: click.Parameter, values: Sequence[str]) -> list[str]:
    return list(dict.fromkeys(name for value in values for name in value.lower().replace(",", " ").split()))


region_option = click.option(
    "--region", "regions", multiple=True, callback=_split_regions, metavar="REGION", help="Repeatable."
)
catalog_option = click.option(
    "--catalog",
    "catalogs",
    multiple=True,
    type=click.Path(path_type=Path),
    help="A catalog file whose rates come first. Repeatable.",
)
_format_option = click.option("--format", "form", type=click.Choice(["text", "json"]), default="text")


def known_regions(catalog: Catalog, regions: Sequence[str]) -> Sequence[str]:
    known = catalog.region_names()
    for region in regions:
        if region not in known:
            fix = f"{did_you_mean(region, known)} `tfcost catalog update --region` adds a region."
            raise TfcostError(f"the catalog has no region '{region[:40]}'", fix=fix.lstrip())
    return regions


@click.command()
@click.argument("names", nargs=-1, metavar="[NAME]...")
@click.option("--gpu", help="Every instance type with this GPU or accelerator.")
@region_option
@catalog_option
@_format_option
def show(
    names: Sequence[str], gpu: str | None, regions: Sequence[str], catalogs: Sequence[Path], form: str
) -> int:
    """Print rates in each market, with their source and date.

    NAME is an instance type or family, a service (fsx_lustre) or one rate (ebs.gp3_storage). With no
    --region, every region is shown.

    \b
    Examples:
      tfcost catalog show p5.48xlarge --region us-east-1
      tfcost catalog show --gpu H100
    """
    if not names and not gpu:
        raise click.UsageError("Name an instance type or a service, or pass --gpu.")
    catalog = open_catalog(catalogs, CLOUDS)
    searched = known_regions(catalog, regions) or catalog.region_names()
    groups = [[name.strip().lower()] for name in names] + ([lookup.types_with(catalog, gpu)] if gpu else [])
    listings = []
    for group in groups:
        if not (found := lookup.find(catalog, group, searched)):
            raise lookup.not_found(catalog, group[0], regions)
        listings += found
    listings = list(dict.fromkeys(listings))
    sources = catalog.credits(each.source for each in listings)
    if form == "json":
        print_lines(_json({"currency": "USD", "rates": listings, "sources": sources}))
    else:
        credits = "\n".join(_printable(f"{name}: {who}") for name, who in sources.items())
        print_lines("\n\n".join(filter(None, [_tables(listings), credits])))
    return 0


def _tables(listings: Sequence[lookup.Listing]) -> str:
    instances = [["Type", "GPUs", "Region", "Market", "$/instance-hour", "$/GPU-hour"]]
    services = [["Rate", "Region", "Unit", "$/unit"]]
    for table in (instances, services):
        table[0] += ["Source", "As of", "Layer", "Note"]
    for each in listings:
        origin = [each.source, each.as_of, each.layer, _note(each)]
        if each.market:
            gpus = f"{plain(each.devices, 3)} × {each.device}" if each.devices else "-"
            per_gpu = _price(each.per_gpu_hour, 4) if each.per_gpu_hour else "-"
            instances.append(
                [each.name, gpus, each.region, each.market, _price(each.price, 4), per_gpu, *origin]
            )
        else:
            services.append(
                [f"{each.service}.{each.name}", each.region, each.unit, _price(each.price), *origin]
            )
    return "\n\n".join(_aligned(table) for table in (instances, services) if len(table) > 1)


def _price(price: Decimal, places: int = 8) -> str:
    whole, _, fraction = plain(price, places).partition(".")
    return f"{whole}.{fraction:0<2}"


def _note(listing: lookup.Listing) -> str:
    notes = [f"{_price(tier.price)} above {plain(tier.start)}" for tier in listing.tiers]
    if listing.low is not None and listing.high is not None:
        notes.append(f"zones {_price(listing.low, 4)} to {_price(listing.high, 4)}")
    return "; ".join(filter(None, [*notes, listing.caveat]))


def _aligned(rows: Sequence[Sequence[str]]) -> str:
    rows = [[_printable(cell) for cell in row] for row in rows]
    columns = [
        [cell.rjust(width) if column[0].startswith("$") else cell.ljust(width) for cell in column]
        for column in zip(*rows, strict=True)
        for width in [max(map(len, column))]
    ]
    return "\n".join("  ".join(row).rstrip() for row in zip(*columns, strict=True))


def _printable(text: str) -> str:
    """A catalog file may come from a pull request, and must not write to the terminal."""
    return "".join(each if each.isprintable() else " " for each in text)


def _json(value: object) -> str:
    packed = msgspec.json.Encoder(decimal_format="number").encode(value)
    return msgspec.json.format(printable_json(packed)).decode()


@click.command()
@click.argument("paths", nargs=-1, type=click.Path(path_type=Path), metavar="[FILE]...")
@region_option
@click.option("--strict", is_flag=True, help="Exit 3 if any rate is stale.")
@click.option("--verbose", is_flag=True, help="Name every stale and missing rate.")
@_format_option
def check(paths: Sequence[Path], regions: Sequence[str], strict: bool, verbose: bool, form: str) -> int:
    """Validate a catalog, and list its stale and missing rates.

    With no FILE, it checks the rates that `estimate` uses by default. It exits 2 if the catalog is not valid.

    \b
    Example:
      tfcost catalog check rates.json --region us-east-1
    """
    catalog = (
        Catalog([file_layer(path, CLOUDS) for path in paths], CLOUDS) if paths else open_catalog((), CLOUDS)
    )
    result = audit(catalog, known_regions(catalog, regions), datetime.now(UTC).date())
    print_lines(_json(result) if form == "json" else _audit_text(result, None if verbose else MOST_NAMED))
    return EXIT_INVALID if result.faults else EXIT_INCOMPLETE if strict and result.stale else 0


def _audit_text(result: Audit, most: int | None) -> str:
    if result.faults:
        lines = [*result.faults, f"Not valid: {counted(len(result.faults), 'fault')}."]
    else:
        lines = [
            *_grouped(f"Stale (older than {STALE_AFTER_DAYS} days):", result.stale, most),
            *_grouped("Missing:", result.missing, most),
            f"Valid: {counted(result.rates, 'rate')}, {len(result.stale):,} stale, "
            f"{len(result.missing):,} missing.",
        ]
    return "\n".join(map(_printable, lines))


def _grouped(title: str, findings: Sequence[Finding], most: int | None) -> list[str]:
    groups = defaultdict(list)
    for each in findings:
        groups[f"{each.region} {each.service} ({each.detail})"].append(each.dimension)
    lines = [f"  {group}: {first_few(names, most or len(names))}" for group, names in groups.items()]
    return [title, *lines, ""] if lines else []
