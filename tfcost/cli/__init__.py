"""The command line."""

import atexit
import gc
import os
import sys
from contextlib import suppress
from typing import NoReturn

from tfcost.base.errors import EXIT_ERROR
from tfcost.cli.startup import speed_up_imports


def main() -> NoReturn:
    gc.disable()  # imports and a large plan make millions of objects, and no garbage
    code = EXIT_ERROR
    if not atexit._ncallbacks():
        # As the first, this runs after every other clean-up. All that it skips is Python freeing each object
        # in turn, which takes a tenth of a run. Nothing is left to flush, as the streams write through.
        atexit.register(lambda: os._exit(code))
    with suppress(KeyboardInterrupt):  # during the imports. After them, `run` says so
        speed_up_imports()
        from tfcost.cli.group import run

        code = run()
    sys.exit(code)
