"""The real command line in this process, which has TensorFlow loaded already."""

import io
import json
from contextlib import redirect_stdout

from widedeep.cli.main import make_app


def command(*arguments):
    """What it prints with `--json`. A user's fault is raised as `InputError`."""
    with redirect_stdout(io.StringIO()) as printed:
        make_app()([*map(str, arguments), "--json"], standalone_mode=False)
    return json.loads(printed.getvalue())
