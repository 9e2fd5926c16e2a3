"""Python, Arrow, TensorFlow, Beam and SQLite each report a full disk in their own way. This gives one message."""

import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from widedeep.errors import InputError

_SIGNS = re.compile(r"No space left on device|quota exceeded|database or disk is full", re.IGNORECASE)
_NEXT_TO_NOTHING = 1 << 16


class DiskFull(InputError):
    """Whichever library noticed it."""


@contextmanager
def full_disk_explained(folder: Path) -> Iterator[None]:
    try:
        yield
    except DiskFull:
        raise
    except Exception as error:
        if shutil.disk_usage(folder).free < _NEXT_TO_NOTHING or _says_so(error):
            raise DiskFull(
                f"The disk is full: no space is left for {folder} or for temporary files. Free some, for example "
                "with `widedeep clean`, and run again. The served version is untouched, and finished steps are reused."
            ) from error
        raise


def _says_so(error: BaseException | None) -> bool:
    if error is None:
        return False
    # Our own messages quote the user's data.
    return (not isinstance(error, InputError) and bool(_SIGNS.search(str(error)))) or _says_so(error.__cause__)
