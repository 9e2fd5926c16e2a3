"""The engine on Beam's runners, with work that tells where it ran."""

import os
import signal
from collections import Counter
from functools import partial

import apache_beam as beam
import psutil
import pytest
from upath import UPath

from tests.components.beam_work import count, die_once, interrupt_and_wait, listeners, refuse
from tests.pipeline.dask_cluster import dask_cluster
from tests.pipeline.support import free_port, wait_until
from widedeep.components import beam_watch
from widedeep.components.beam_engine import BeamEngine
from widedeep.errors import InputError
from widedeep.options import RunOptions

PIECES = range(300)


@pytest.fixture(autouse=True)
def workers_can_import_the_tests(monkeypatch, pytestconfig):
    monkeypatch.setenv("PYTHONPATH", str(pytestconfig.rootpath))


def engine(folder, **options):
    return BeamEngine(beam.Pipeline(argv=RunOptions(**options).beam_flags), UPath(folder))


def no_worker_is_left():
    return not any(
        "sdk_worker_main" in " ".join(child.info["cmdline"] or ()) and child.info["ppid"] in ours
        for ours in [{os.getpid(), *(child.pid for child in psutil.Process().children())}]
        for child in psutil.process_iter(["cmdline", "ppid"])
    )


def test_two_workers_share_the_pieces_and_count_each_once(tmp_path):
    summary = engine(tmp_path, workers=2).map_reduce("Count", count, PIECES)
    assert summary["pieces"] == Counter(PIECES)
    assert sorted(summary["processes"].values()) == [150, 150]
    assert os.getpid() not in summary["processes"]
    assert list(tmp_path.iterdir()) == []


def test_the_drivers_ports_are_open_on_loopback_only(tmp_path):
    before = listeners(os.getpid())
    opened = engine(tmp_path, workers=2).map_reduce("Look", listeners, [os.getpid()]).keys() - before
    assert len(opened) >= 4
    assert {host.removeprefix("::ffff:") for host, _ in opened} <= {"127.0.0.1", "::1"}


def test_a_workers_input_error_comes_back_as_it_is(tmp_path):
    with pytest.raises(InputError, match=r"^Piece 7 is wrong\.$"):
        engine(tmp_path, workers=2).map_reduce("Refuse", refuse, PIECES)


def test_a_worker_that_dies_is_an_error_and_the_others_are_ended(tmp_path):
    with pytest.raises(beam_watch.WorkerDied, match="worker process died"):
        engine(tmp_path, workers=2).map_reduce("Die", partial(die_once, tmp_path / "died"), PIECES)
    wait_until(no_worker_is_left)


def test_on_dask_a_dead_workers_pieces_are_retried_and_no_worker_is_an_error(tmp_path, monkeypatch):
    with dask_cluster(tmp_path) as (flags, workers):
        on_dask = engine(tmp_path, beam_args=flags)
        summary = on_dask.map_reduce("Count", count, range(12))
        assert (summary["pieces"], set(summary["processes"])) == (
            Counter(range(12)),
            {worker.pid for worker in workers},
        )
        with pytest.raises(InputError, match="Piece 7"):
            on_dask.map_reduce("Refuse", refuse, range(12))
        summary = on_dask.map_reduce("Die", partial(die_once, tmp_path / "died"), range(12))
        assert summary["pieces"] == Counter(range(12))
        assert sorted(worker.poll() or 0 for worker in workers) == [-signal.SIGKILL, 0]
        for worker in workers:
            worker.kill()
        monkeypatch.setattr(beam_watch, "DASK_PATIENCE_SECONDS", 1)
        with pytest.raises(beam_watch.WorkerDied, match="no worker"):
            on_dask.map_reduce("Count", count, range(12))


def test_a_dask_scheduler_that_is_down_is_explained(tmp_path):
    flags = ["--runner=DaskRunner", f"--dask_client_address=127.0.0.1:{free_port()}", "--dask_connection_timeout=1"]
    with pytest.raises(InputError, match="Cannot reach the Dask scheduler"):
        engine(tmp_path, beam_args=flags).map_reduce("Count", count, PIECES)


def test_in_process_ctrl_c_does_not_wait_for_the_pieces(tmp_path):
    assert engine(tmp_path).map_reduce("Count", count, PIECES)["processes"] == {os.getpid(): len(PIECES)}
    usual = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            engine(tmp_path).map_reduce("Wait", partial(interrupt_and_wait, tmp_path / "released"), PIECES)
    finally:
        (tmp_path / "released").touch()
        signal.signal(signal.SIGINT, usual)
