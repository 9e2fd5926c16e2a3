"""Work for Beam's workers, in a module that they can import quickly."""

import os
import signal
from collections import Counter

from widedeep.errors import InputError


def count(piece):
    return {"pieces": Counter([piece]), "processes": Counter([os.getpid()])}


def refuse(piece):
    if piece == 7:
        raise InputError("Piece 7 is wrong.")
    return count(piece)


def die_once(marker, piece):
    if piece == 7 and not marker.exists():
        marker.touch()
        os.kill(os.getpid(), signal.SIGKILL)
    return count(piece)
