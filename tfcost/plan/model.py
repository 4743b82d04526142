"""Resources before and after a change, whatever form they were read from."""

from collections.abc import Callable, Mapping, Sequence, Set
from pathlib import Path
from typing import Any, Literal, Protocol

from msgspec import Struct

from tfcost.base.notices import Notice

AttributePath = tuple[str | int, ...]
Action = Literal["create", "update", "replace", "delete", "forget", "no-op"]
MAX_RESOURCES = 250_000
PLACEHOLDER = "tfcostunknown0"  # one plain word to YAML, JSON and Helm


class Unknown(Struct, frozen=True):
    """A value that the input doesn't state. It may stand anywhere inside a resource's values."""

    sources: tuple[str, ...] = ()  # addresses of the resource instances that it may come from
    lost: bool = False  # it may also come from somewhere that the input doesn't record
    maybe_unset: bool = False  # it may just have been left out, for the cloud to default
    causes: tuple[Notice, ...] = ()  # what kept tfcost from working it out, where the user can mend that


class PartlyKnown(Unknown, frozen=True):
    """A string with unknown pieces. `text` may hold secrets, and has PLACEHOLDER for each piece."""

    text: str = PLACEHOLDER


class SharedSettings(Struct, frozen=True):
    """A resource type that decides what other resources cost, while they show no change."""

    users: str  # the start of a sentence
    free_keys: frozenset[str]  # a change to these costs nothing
    free_unless_number: frozenset[str] = frozenset()
    deletion_counts: bool = False


class ProviderFacts(Struct, frozen=True, kw_only=True):
    """What a cloud knows of its Terraform provider that no input states."""

    region_data_source: str = ""  # with no arguments it gives its provider's region, as `region_attributes`
    region_attributes: tuple[str, ...] = ()
    zones_data_source: str = ""  # its `zone_attributes` list a region's zones
    zone_attributes: tuple[str, ...] = ()
    # In .tf.json only a schema tells a block from a map. With a pattern, any other object is a block.
    json_maps: str = ""
    disk_blocks: tuple[str, ...] = ()  # how the names of the blocks that attach disks end
    keeps_defaults: bool = False  # an update keeps what the cloud chose for an argument that is left out
    generated_id: str = ""  # a pattern for the ids that the cloud makes up, as against names
    unique_name: str = ""  # an attribute that tells apart resources of one id, as in two accounts
    affects_others: Mapping[str, SharedSettings] = {}


class KnownClouds(Protocol):
    """What reading an input asks of `cloud.Clouds`."""

    def provider_facts(self, provider: str) -> ProviderFacts | None: ...

    def is_region(self, name: str) -> bool: ...


WORKSPACE_LABEL = "workspace "  # before its name, in the keys of `Stack.alternatives`


class Root(Struct, frozen=True):
    """A root module or a Terragrunt unit. Only an entry under `stacks` has more than a folder."""

    folder: Path
    name: str = ""
    var_files: tuple[Path, ...] | None = None  # None where nobody chose
    vars: Mapping[str, Any] = {}
    workspace: str | None = None


class Download(Struct, frozen=True):
    """Where a remote module was read from."""

    folder: Path
    package: Path  # all that came with it, which it may use


class ReadOptions(Struct, frozen=True):
    """In `var`, a text is NAME=VALUE and a path is a variable file. A later one wins."""

    clouds: KnownClouds
    var: Sequence[str | Path] = ()
    environments: Sequence[Root] = ()
    recursive: bool = False
    hcl_only: bool = False  # plans in a folder are passed over
    download_modules: bool = False
    downloads: Mapping[tuple[str, str], Download] = {}  # by source and version; these are tried first
    is_base: bool = False  # of a change, which may be what declares a variable that is given
    is_one_of_several: bool = False  # so a variable that is given may be for another stack
    reuse: "Callable[[Root], Stack | None] | None" = None  # asked before a stack of HCL is evaluated
    memory: dict[Any, Any] = {}  # what the stacks of one reading share: parsed files, outputs, downloads


COMMON_JSON_MAPS = "(.*_)?(tags|tags_all|labels|variables|parameters|properties|triggers|for_each)"
_CLOUDLESS = {
    "helm": ProviderFacts(json_maps=COMMON_JSON_MAPS),
    "kubernetes": ProviderFacts(
        json_maps=f"{COMMON_JSON_MAPS}|manifest|annotations|limits|requests|(binary_)?data|(node_)?selector"
    ),
}
_NO_FACTS = ProviderFacts()


def facts_of(clouds: KnownClouds | None, name: str) -> ProviderFacts:
    """By a provider's name, or one of its resource types."""
    provider = name.partition("_")[0]
    return _CLOUDLESS.get(provider) or (clouds and clouds.provider_facts(provider)) or _NO_FACTS


class ModuleUse(Struct, frozen=True):
    """A `module` block."""

    address: str  # of the instance
    is_local: bool  # its source is a folder of the caller's, which `init` doesn't overwrite
    mentions: Mapping[str, list[str]]  # what each of its arguments refers to, `for_each` among them
    variable: Callable[[str], Any]  # a variable's value inside it, where the input tells


class Resource:
    """One instance on one side of a change.

    `values` has the shape of Terraform's JSON: a block is a list of mappings, and what is unset is
    None or absent. Readers whose input says more about a missing value override `explain`.
    """

    __slots__ = ("_region", "address", "key", "may_hold_secrets", "module", "provider", "type", "values")

    def __init__(
        self,
        address: str,
        type: str,
        values: dict[str, Any],
        *,
        module: str = "",
        key: str | int | None = None,
        provider: str = "",
        provider_region: str | None = None,
    ) -> None:
        self.address = address  # module.gpu["a"].TYPE.node[0]
        self.type = type
        self.module = module  # module.gpu["a"]
        self.key = key
        self.provider = provider or type.partition("_")[0]
        self.may_hold_secrets = True  # False spares asking `is_sensitive` about each value
        self.values = values  # may be shared with its copies, so it is never changed
        self._region = provider_region

    def explain(self, path: AttributePath) -> Unknown | None:
        """Why `values` has no entry at `path`: None if it is unset."""
        return None

    def leaves_out(self, path: AttributePath, names: Set[str]) -> bool:
        """Whether these arguments or computed blocks, which have no entry at `path`, are surely unset."""
        return False

    def explain_from_source(self, path: AttributePath, unknown: Unknown) -> Unknown | None:
        """A closer answer than `unknown` from the HCL beside a plan. It is slow, so it comes last."""
        return unknown

    def blocks_from_source(self, path: AttributePath) -> "tuple[Resource, list[dict[str, Any]]] | None":
        """Blocks that a plan hides as a whole, as the HCL beside it has them, and the resource there."""
        return None

    def value_from_source(self, path: AttributePath) -> Any:
        """What the HCL beside a plan has at `path`, which may be partly known. It is slow."""
        return Unknown(lost=True)

    def declared_at(self) -> str | None:
        """The file and line of its block, where the input is HCL."""
        return None

    def mentions(self) -> dict[str, list[str]]:
        """What each argument that is written refers to, by its path with no indices: `block.argument`."""
        return {}

    def module_uses(self) -> list[ModuleUse]:
        """The calls that lead to it, outermost first. Empty too where the input doesn't record them."""
        return []

    def derivation(self, name: str) -> object:
        """For HCL: equal in two versions of a resource only if they make that argument alike. It is slow."""
        return object()

    def was_copied(self, copy: str, original: str) -> None:
        """Tells it that it was read from a copy of a folder, which no report should name."""

    def as_checked_out(self, text: str) -> str:
        """With the original's paths in place of the copy's."""
        return text

    def copies_with_zones(self, zones: int) -> int | None:
        """What its unknown `count` is in a region of that many zones, if that settles it. It is slow."""
        return None

    def handed_to_module(self) -> Unknown | None:
        """What the arguments of its module call come from, which is all that it can see of the outside."""
        return None

    def may_be_left_out(self, value: Any) -> bool:
        """Whether `value` is unknown only because the input can't tell "left out" from "computed"."""
        return isinstance(value, Unknown) and value.maybe_unset

    def settle(self, path: AttributePath, unknown: Unknown) -> Any:
        """What a value that may have been left out is, as far as all the evidence goes. It may be slow.

        That is None if it is unset, the value itself, another Unknown if it is set, or else `unknown`.
        """
        return unknown

    def may_generate(self, name: str) -> bool:
        """Whether there is any sign of a `dynamic` block for `name`, which a plan doesn't record."""
        return False

    def why_unknown(self, value: Any) -> str:
        """The rest of a sentence that starts with the attribute's name."""
        return "is not known before apply"

    def hides_blocks(self, path: AttributePath) -> bool:
        """Whether the blocks at `path`, for which the input has no expression, are settled during apply."""
        return False

    def is_sensitive(self, path: AttributePath) -> bool:
        return False

    def provider_region(self) -> str | None:
        """The region that the resource's provider is configured with, if the input tells."""
        return self._region

    def provider_settings(self) -> dict[str, Any]:
        """The arguments of the resource's provider, in the shape of `values`. They may hold secrets."""
        return {}


def is_label(name: str) -> bool:
    """Whether an argument or a key only tags something, and so costs nothing."""
    return name in ("tag", "tags", "tags_all", "labels", "tag_specifications") or name.endswith("_tags")


def value_at(value: Any, path: AttributePath) -> Any:
    """None where the path leads nowhere."""
    try:
        for step in path:
            value = value[step]
    except (LookupError, TypeError):
        return None
    return value


def agree(one: Any, other: Any) -> bool:
    """Whether two blocks are equal in each text and number that both of them know."""
    if not (isinstance(one, dict) and isinstance(other, dict)):
        return True
    pairs = ((value, other.get(key)) for key, value in one.items())
    return all(str(a) == str(b) for a, b in pairs if type(a) in (str, int) and type(b) in (str, int))


class Change(Struct, frozen=True, gc=False):
    """`before` is None for what is created, and `after` for what is deleted."""

    action: Action
    before: Resource | None
    after: Resource | None
    moved_from: str | None = None
    imported: bool = False
    differs: frozenset[str] | None = None  # between two versions of HCL, the arguments that may
    is_beside_new_doubt: bool = False  # it is linked to a resource in which an unknown value changes


class BlindSpot(Struct, frozen=True):
    """Something that the input leaves out. A limit that it could break can't be judged."""

    notice: Notice
    only_unchanged: bool = False  # nothing left out is changed by the plan, so an increase can be judged


class Stack(Struct):
    """One plan, state or directory."""

    kind: Literal["plan", "state", "hcl", "text"]
    changes: list[Change]  # every managed resource, changed or not
    data: list[Resource] = []  # data sources, as far as they were read
    name: str = ""  # set only when a report covers several stacks, or the config expects several
    source: Path | None = None  # where its HCL may be
    used: frozenset[str] | None = None  # addresses that something else in the plan depends on, if known
    blind_spots: list[BlindSpot] = []
    notices: list[Notice] = []
    secrets: Mapping[str, str] = {}  # values that no address may show, and what to show in their place
    counted_elsewhere: set[str] = set()  # addresses of resources that another stack in the report holds

    # The rest is for HCL.
    root: Root | None = None
    reads: frozenset[Path] = frozenset()  # each file that was opened or looked for, and each folder listed
    downloads: Mapping[tuple[str, str], Download] = {}  # its remote modules, by source and version
    variables: frozenset[str] = frozenset()  # those that it declares
    workspaces: tuple[str, ...] = ()  # those that it names
    has_stacks_below: bool = False  # that were not read, and are plainly no modules
    has_var_file: bool = False  # Terragrunt chooses one for it
    alternatives: "dict[str, Stack]" = {}  # itself under each variable file or workspace that nobody chose
    moves: Mapping[str, str | None] = {}  # new addresses by old ones; None for what Terraform forgets
    missing_modules: Callable[[], object] = object  # equal in two versions that call them alike
    earlier: "Stack | None" = None  # as the base has it, once the two are compared
    base_doubt: Notice | None = None  # why some of what looks new may be on the base too


class Found(Struct):
    """A stack as it was found, before repeats are dropped and names are given."""

    stack: Stack
    content: bytes = b""  # the same for the same plan
    unit: str = ""  # what a log, a search or the config calls it
    number: int = 0  # from 1, among several in one file that have no `unit`
    path: Path | None = None  # the file or directory that it was read from
    root: Path | None = None  # the folder that was searched for it
    is_named: bool = False  # by the config, so that `unit` stands
