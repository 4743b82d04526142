"""Amazon Web Services."""

import re
from decimal import Decimal
from functools import cache

from tfcost.cloud import Cloud, Lazy, MarketTerms, RateNames, Words
from tfcost.clouds import PROVIDERS
from tfcost.clouds.aws import rates, regions
from tfcost.clouds.aws.terraform import PROVIDER_FACTS

_MARKETS = {
    "capacity_block": MarketTerms(
        "Capacity Block",
        prepaid=True,
        days_sold=(*range(1, 15), *range(21, 183, 7)),  # by the day up to two weeks, then by the week
        most_instances=256,  # in blocks of up to 64
        shutdown_hours=Decimal("0.5"),
    ),
    "reserved": MarketTerms("reserved"),
    "on_demand": MarketTerms("on-demand"),
    "spot": MarketTerms("spot", preemptible=True),
    "commit_1y": MarketTerms("1-year commitment", prepaid=True, term_years=1),
    "commit_3y": MarketTerms("3-year commitment", prepaid=True, term_years=3),
}
# The letters of the families in the catalog that have no accelerators.
_CPU_FAMILY = r"(ml\.)?(a|c|d|h|hpc|i|im|is|m|mac|r|t|u|x|z)[-\d]"
_lazy = Lazy(__name__)

CLOUD = Cloud(
    name="aws",
    providers=PROVIDERS["aws"],
    provider_facts=PROVIDER_FACTS,
    words=Words(
        "AWS", "S3", "EFA", "Capacity Block", "training plan", "Savings Plans and Reserved Instances"
    ),
    home_region=regions.HOME_REGION,
    region_pattern=regions.REGION,
    region_of=regions.region_of,
    stated_region=regions.stated_region,
    overrides_region=regions.overrides_region,
    region_variables=("AWS_REGION", "AWS_DEFAULT_REGION"),
    parent_region=regions.parent_region,
    priced_zone=_lazy.function("readers.subnets", "priced_zone"),
    zone_counts=(regions.USUAL_ZONES, regions.MOST_ZONES),
    reader_for=cache(_lazy.function("readers", "reader_for")),
    default_disk=_lazy.function("readers.volumes", "gp3_root_volume"),
    with_defaults=_lazy.function("readers.instance_settings", "with_defaults"),
    machine_pattern=re.compile(r"(?:[a-z]{2,5}\.)?[a-z][a-z0-9-]{0,15}\.[a-z0-9-]{1,16}", re.ASCII),
    machine_table="instances.json",
    family_of=lambda name: name.rpartition(".")[0],  # p5 for p5.48xlarge, and ml.p5 for ml.p5.48xlarge
    machine_prefixes=("ml.",),
    is_cpu_only=lambda name: re.match(_CPU_FAMILY, name) is not None,
    markets=_MARKETS,
    charges=rates.charges,
    commitments=_lazy.function("commitments", "commitments_of"),
    storage=_lazy.value("storage", "S3"),
    estimated_rate=rates.estimated_rate,
    rate_names=RateNames(
        rates.MACHINE_SERVICES, rates.unit_of, rates.may_be_unlisted, (rates.RATIOS,), rates.NETWORK_SERVICES
    ),
    sheet_names=_lazy.value("rate_sheet", "SHEET_NAMES"),
    billing=_lazy.value("billing", "BILLING"),
    untagged_pools=_lazy.function("tags", "untagged_pools"),
    inert_attributes=r"tags_all|arn|(cluster_|replication_group_)(identifier|id|name)(_prefix)?",
    refresh=_lazy.function("refresh.fetch", "start_fetch"),
    advice=_lazy.value("savings", "ADVICE"),
)
