"""Work for Beam's workers, in a module that they can import quickly."""

import os
import signal
import time
from collections import Counter

import psutil

from widedeep.errors import InputError


def count(piece):
    return {"pieces": Counter([piece]), "processes": Counter([os.getpid()])}


def listeners(pid):
    found = psutil.Process(pid).net_connections("tcp")
    return Counter(tuple(each.laddr) for each in found if each.status == psutil.CONN_LISTEN)


def refuse(piece):
    if piece == 7:
        raise InputError("Piece 7 is wrong.")
    return count(piece)


def die_once(marker, piece):
    if piece == 7 and not marker.exists():
        marker.touch()
        os.kill(os.getpid(), signal.SIGKILL)
    return count(piece)


def interrupt_and_wait(release, piece):
    if piece == 0:
        time.sleep(0.1)
        os.kill(os.getpid(), signal.SIGINT)
    while not release.exists():
        time.sleep(0.01)
