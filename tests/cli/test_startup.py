"""The short cuts at the start and the end of a run change nothing that it does."""

import compileall
import os
import py_compile
import shutil
import subprocess
import sys

import pytest

from tests.support import PLANS, ROOT

ESTIMATE = ("estimate", PLANS / "p5-cluster/plan.json", "--tokens", "2B", "--throughput", "2000")


@pytest.fixture(scope="module")
def compiled(tmp_path_factory):
    folder = tmp_path_factory.mktemp("compiled")
    shutil.copytree(ROOT / "tfcost", folder / "tfcost", ignore=shutil.ignore_patterns("__pycache__"))
    for data in ("catalog", "templates"):
        (folder / data).symlink_to(ROOT / data)
    compileall.compile_dir(
        folder / "tfcost", quiet=1, invalidation_mode=py_compile.PycInvalidationMode.TIMESTAMP
    )
    return folder


@pytest.fixture
def copy(compiled, tmp_path):
    return shutil.copytree(compiled, tmp_path / "copy", symlinks=True)


def python(folder, *args):
    environment = os.environ | {"PYTHONDONTWRITEBYTECODE": "1"}
    return subprocess.run(
        [sys.executable, *args], cwd=folder, env=environment, capture_output=True, text=True
    )


def test_compiled_modules_take_the_short_cut_and_give_the_same_report(copy):
    direct = python(copy, "-v", "-m", "tfcost", *ESTIMATE)
    for name in ("tfcost.pipeline", "tfcost.pricing", "tfcost.clouds.aws.readers.instances"):
        assert f"import '{name}' # <tfcost.cli.own_modules.OwnModules" in direct.stderr
    for cache in list(copy.glob("tfcost/**/__pycache__")):
        shutil.rmtree(cache)
    usual = python(copy, "-v", "-m", "tfcost", *ESTIMATE)
    assert "OwnModules" not in usual.stderr
    assert "$167,730" in direct.stdout and direct.stdout == usual.stdout


@pytest.mark.parametrize(("wording", "seconds_later"), [("No budget yet", 2), ("No budget at all", 0)])
def test_an_edited_module_is_read_in_place_of_its_bytecode(copy, wording, seconds_later):
    source = copy / "tfcost/render/sections/headline.py"
    edited_at = source.stat().st_mtime + seconds_later
    source.write_text(source.read_text().replace("No budget set", wording))
    os.utime(source, (edited_at, edited_at))
    assert wording.lower() in python(copy, "-m", "tfcost", *ESTIMATE).stdout.lower()


def test_a_module_that_is_gone_leaves_no_bytecode_to_run_and_never_looks_over_budget(copy):
    (copy / "tfcost/cli/group.py").unlink()
    done = python(copy, "-m", "tfcost", *ESTIMATE)
    assert (done.returncode, done.stdout) == (2, "")


def test_what_a_run_leaves_to_clean_up_is_cleaned_up_before_it_exits(tmp_path):
    program = f"""
import atexit, os, threading, time, tfcost.cli, tfcost.cli.group

def run():
    atexit.register(os.mkdir, {str(tmp_path / "at exit")!r})
    threading.Thread(target=lambda: (time.sleep(0.1), os.mkdir({str(tmp_path / "thread")!r}))).start()
    return 3

tfcost.cli.group.run = run
tfcost.cli.main()
"""
    assert python(ROOT, "-c", program).returncode == 3
    assert sorted(each.name for each in tmp_path.iterdir()) == ["at exit", "thread"]


def test_modules_that_are_put_off_work_when_they_are_needed():
    program = """
import sys
from tfcost.cli.startup import speed_up_imports

speed_up_imports()
import click, msgspec, urllib.parse

click.Option(["--gpus"], help="GPUs for one run.")
assert not {"inspect", "ipaddress", "msgspec.inspect", "platform", "typing_extensions"} & set(sys.modules)

assert click.Option(["--gpus"], help="  Two\\n    lines.").help == "Two\\nlines."
assert urllib.parse.urlsplit("http://[::1]/").hostname == "::1"
assert msgspec.json.schema(list[int]) == {"type": "array", "items": {"type": "integer"}}
import inspect, platform, textwrap, typing_extensions

assert {type(each) for each in (inspect, platform, textwrap, msgspec.inspect)} == {type(sys)}
"""
    done = python(ROOT, "-c", program)
    assert (done.returncode, done.stderr) == (0, "")
