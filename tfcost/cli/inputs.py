"""The options that say what to price, which several commands share."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeVar

import click

from tfcost.clouds import CLOUDS
from tfcost.config.document import KeyPath
from tfcost.config.load import EVERY, Override, parse_setting
from tfcost.request import Request, with_rivals_unset

_Command = TypeVar("_Command", bound=Callable[..., Any])
_PATH = click.Path(path_type=Path)
_WORKLOAD = ("workloads", EVERY)

# Each is a short way to set one key of the config: flag, key, what to type, help.
_SHORTHANDS: tuple[tuple[str, KeyPath, str, str], ...] = (
    ("tokens", (*_WORKLOAD, "tokens"), "N", "Tokens in one epoch, such as 2B."),
    ("epochs", (*_WORKLOAD, "epochs"), "N", "Passes over those tokens."),
    ("throughput", (*_WORKLOAD, "throughput"), "N", "Tokens a second per GPU. Left out, it is estimated."),
    ("gpus", (*_WORKLOAD, "gpus"), "N", "GPUs for one run. Default: all in the pool."),
    ("runs", (*_WORKLOAD, "campaign", "runs"), "N", "Full runs in the campaign."),
    ("model", (*_WORKLOAD, "model"), "NAME", "A model's name, or the path of its config.json."),
    ("params", (*_WORKLOAD, "params"), "N", "The model's size, such as 7B, in place of --model."),
    ("method", (*_WORKLOAD, "method"), "NAME", "pretrain, full, lora or qlora."),
    ("lifetime", ("cluster", "lifetime"), "TIME", "How long the infrastructure lives, such as 30d."),
    ("budget", ("budget", "total"), "USD", "The limit on the total, such as 50k."),
    ("region", ("region",), "NAME", "The region of resources whose plan names none."),
)


class InputCommand(click.Command):
    """Joins --var and --var-file in `var`, in the order typed, since in Terraform the later one wins."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        typed = list(args)
        left = super().parse_args(ctx, args)
        if ctx.params.get("var_files") and not ctx.resilient_parsing:
            _, _, order = self.make_parser(ctx).parse_args(typed)
            values = {name: iter(ctx.params.get(name) or ()) for name in ("var", "var_files")}
            joined = tuple(next(values[each.name]) for each in order if each.name in values)
            ctx.params |= {"var": joined, "var_files": ()}
        return left


def input_options(command: _Command) -> _Command:
    options = [
        *(click.option(f"--{flag}", metavar=kind, help=text) for flag, _, kind, text in _SHORTHANDS),
        click.option(
            "--config",
            type=_PATH,
            metavar="FILE",
            help="Default: the tfcost.yaml nearest the input.",
        ),
        click.option(
            "--set", "settings", multiple=True, metavar="KEY=VALUE", help="Set any key of the config."
        ),
        click.option(
            "--catalog", "catalogs", type=_PATH, multiple=True, metavar="FILE", help="Rates to use first."
        ),
        click.option(
            "--source", type=_PATH, metavar="DIR", help="The plan's HCL. Default: the input's folder."
        ),
        click.option("--var", multiple=True, metavar="NAME=VALUE", help="A variable, when the input is HCL."),
        click.option(
            "--var-file", "var_files", type=_PATH, multiple=True, metavar="FILE", help="A .tfvars file."
        ),
        click.option("--recursive", is_flag=True, help="Read every stack under a folder that is one itself."),
        click.option("--download-modules", is_flag=True, help="Fetch remote modules with terraform or tofu."),
    ]
    for option in reversed(options):
        command = option(command)
    return command


def request_from(inputs: Sequence[str], options: Mapping[str, Any], *more: Override) -> Request:
    """Flags win over --set, and both over the file. `more` are the command's own flags."""
    given = [parse_setting(text) for text in options["settings"]]
    given += [
        Override(f"--{flag}", path, options[flag])
        for flag, path, *_ in _SHORTHANDS
        if options[flag] is not None
    ]
    return Request(
        clouds=CLOUDS,
        inputs=inputs,
        overrides=with_rivals_unset([*given, *more]),
        **{
            name: options[name]
            for name in ("config", "source", "catalogs", "var", "recursive", "download_modules")
        },
    )
