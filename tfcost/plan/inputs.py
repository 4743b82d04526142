"""From what the user names on the command line to stacks.

One clean JSON plan is the usual input, and start-up time counts, so each other form is imported on need.
"""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

import msgspec
from msgspec.structs import replace

from tfcost.base import codes
from tfcost.base.errors import TfcostError
from tfcost.base.files import STDIN, STRAY, label, not_utf8, read_bytes
from tfcost.base.notices import Notice
from tfcost.plan.faults import GET_JSON, MAX_INPUT_MIB
from tfcost.plan.json.show_json import NotShowJson, read_document
from tfcost.plan.model import Found, KnownClouds, ReadOptions, Stack
from tfcost.plan.secrets import without_secrets
from tfcost.plan.source import HCL_SUFFIXES, UNIT_FILES

_ZIP = b"PK\x03\x04"


def read_inputs(
    inputs: Sequence[str | Path],
    options: ReadOptions,
    *,
    source: Path | None = None,
    expected_stacks: Sequence[str] = (),
) -> list[Stack]:
    """Every stack in `inputs`. `-` is standard input."""
    if not inputs:
        raise TfcostError("no plan was given", fix=GET_JSON)
    if source is not None and not _is_folder(source):
        raise TfcostError("is not a directory", fix="Give --source the plan's HCL.", place=str(source))
    options = replace(options, is_one_of_several=len(set(map(str, inputs))) > 1)
    found = [
        _ungarbled(each, path)
        for path in dict.fromkeys(map(str, inputs))
        for each in _read(path, source, options)
    ]
    is_named = len(found) > 1 or expected_stacks or _was_searched_for(found[0])
    stacks = _set_apart(found, expected_stacks, options.clouds) if is_named else [found[0].stack]
    if options.var and any(stack.root for stack in stacks):
        from tfcost.plan.stacks.roots import check_flags

        check_flags(stacks, options)
    if options.var and all(stack.kind in ("plan", "state") for stack in stacks):
        message = "--var and --var-file apply to HCL. A plan or a state keeps the values it was made with."
        stacks[0].notices.append(Notice(codes.VARIABLES_UNUSED, message))
    return stacks


def _was_searched_for(found: Found) -> bool:
    """Such a stack has a name even when it is alone, so that its addresses outlast the adding of another."""
    return bool(found.stack.root and found.unit)


def _ungarbled(found: Found, path: str) -> Found:
    """Stray bytes may be in comments and in a log's other lines, but in no name."""
    addresses = [each.address for change in found.stack.changes if (each := change.after or change.before)]
    if STRAY in "".join(addresses):
        garbled = min(each for each in addresses if STRAY in each)
        raise not_utf8(f"{label(path)}, at {without_secrets(garbled, found.stack.secrets)[:120]}")
    return found


def _set_apart(found: list[Found], expected: Sequence[str], clouds: KnownClouds) -> list[Stack]:
    from tfcost.plan.stacks.names import name_stacks
    from tfcost.plan.stacks.repeats import note_overlaps, without_repeats

    found = without_repeats(found, expected)
    stacks = [each.stack for each in found]
    if len(found) > 1 or expected or _was_searched_for(found[0]):
        name_stacks(found, expected)
        note_overlaps(stacks, clouds)
    return stacks


def _is_folder(path: Path) -> bool:
    try:
        return path.is_dir()
    except OSError:  # reading it as a file gives the reason
        return False


def _read(given: str, source: Path | None, options: ReadOptions) -> list[Found]:
    if given == STDIN:
        return _read_file(None, source, options)
    if not given:
        raise TfcostError("an input's path is empty", fix="Check the variable that should hold it.")
    path = Path(given)
    is_folder = _is_folder(path)
    if not is_folder and not given.endswith((*HCL_SUFFIXES, *UNIT_FILES)):
        return _read_file(path, source or path.parent, options, source_given=source is not None)
    from tfcost.plan.stacks.find import read_folder

    if not is_folder:
        read_bytes(path, limit_mib=MAX_INPUT_MIB)  # a misspelt name must not stand for its directory
        return read_folder(
            path.parent, None, replace(options, hcl_only=True), partial(_read_file, options=options)
        )
    return read_folder(path, source, options, partial(_read_file, options=options))


def _read_file(
    path: Path | None, folder: Path | None, options: ReadOptions, *, source_given: bool = True
) -> list[Found]:
    """`folder` is where its HCL may be."""
    name = label(path or STDIN)
    data = read_bytes(path or STDIN, limit_mib=MAX_INPUT_MIB)
    if data.startswith(_ZIP):
        from tfcost.plan.json.binary import check_named_as_binary, show_json, working_directory

        check_named_as_binary(path, name)
        folder = folder if folder and source_given else working_directory(folder)
        data = show_json(data, name, folder)
    try:
        return [Found(read_document(data, name, folder, options.clouds), data, path=path)]
    except (msgspec.DecodeError, NotShowJson):
        from tfcost.plan.detect import read_other_form

    found = read_other_form(data, name, folder, options)
    for each in found:
        each.path = path
    return found
