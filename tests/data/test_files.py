import os

import pytest

from tests.data.reading import WRITERS, cut_finely, read, write
from tests.s3 import bucket, s3_server  # noqa: F401
from widedeep import InputError
from widedeep.data.files import find_files, fingerprint
from widedeep.data.formats import source
from widedeep.data.reader import plan
from widedeep.spec.column_types import NUMBER
from widedeep.spec.dialect import Dialect


@pytest.fixture(params=["disk", "s3"])
def root(request, tmp_path):
    return tmp_path if request.param == "disk" else request.getfixturevalue("bucket")


def names(location, root):
    return [str(file).removeprefix(str(root).rstrip("/") + "/") for file in find_files(str(location))]


def test_folders_and_globs_leave_out_bookkeeping(root):
    folder = root / "Données [2024] (copy)"
    for name in ("b.csv", "a/é 1.csv", "_SUCCESS", "b.csv.crc", ".hidden", "_temporary/0.csv", "~$b.csv", "Thumbs.db"):
        write(folder / name, "a\n1\n")
    assert names(folder, folder) == names(folder / "*", folder) == ["a/é 1.csv", "b.csv"]
    assert names(folder / "**/*.csv", folder) == ["a/é 1.csv", "b.csv"]
    assert names(folder / "*.csv", folder) == names(folder / "b.csv", folder) == ["b.csv"]
    for nothing in ("*.parquet", "absent/log.csv"):
        with pytest.raises(InputError, match="No data file at"):
            find_files(str(folder / nothing))


def test_links_are_followed_once_and_a_broken_one_is_an_error(tmp_path):
    write(tmp_path / "elsewhere/a.csv", "a\n1\n")
    (logs := tmp_path / "logs").mkdir()
    (logs / "linked").symlink_to(tmp_path / "elsewhere")
    (logs / "circle").symlink_to(logs)
    assert names(logs, logs) == ["linked/a.csv"]
    (logs / "broken.csv").symlink_to(tmp_path / "gone")
    with pytest.raises(InputError, match=r"Cannot read .*broken\.csv"):
        fingerprint(find_files(str(logs)))


def test_the_fingerprint_sees_an_edit_that_keeps_size_and_time(root):
    file = write(root / "log.csv", "a\n1\n")
    before, status = fingerprint(find_files(str(root))), file.stat()
    assert fingerprint(find_files(str(root))) == before
    write(root / "new", "a\n2\n").rename(file)
    if isinstance(status, os.stat_result):
        os.utime(file, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert fingerprint(find_files(str(root))) != before


def test_every_format_reads_from_a_store_in_pieces(bucket, monkeypatch):  # noqa: F811
    cut_finely(monkeypatch, block=4000, piece=4000)
    monkeypatch.setattr(source, "SMALL_BYTES", 500)
    rows = [{"a": n * 7919, "b": "text" * 9} for n in range(120)]
    for name, writer in WRITERS.items():
        write(bucket / "logs/day=1" / name, writer(rows))
    assert read(bucket / "logs", {"a": NUMBER}) == [row | {"day": "1"} for row in rows] * len(WRITERS)


@pytest.mark.parametrize("verb", ["changed", "vanished"])
def test_an_object_that_another_client_changes(bucket, verb):  # noqa: F811
    file = write(bucket / "log.csv", "a\n1\n")
    (piece,), before = plan(find_files(str(bucket)), Dialect()), fingerprint(find_files(str(bucket)))
    other = type(bucket.fs)(skip_instance_cache=True)
    other.pipe_file(file.path, b"a\n2\n") if verb == "changed" else other.rm_file(file.path)
    with pytest.raises(InputError, match=f"log.csv {verb} while it was being read"):
        piece.read({"a": NUMBER}, lambda table: None)
    assert verb == "vanished" or fingerprint(find_files(str(bucket))) != before


def test_a_store_that_cannot_be_used(bucket):  # noqa: F811
    with pytest.raises(InputError, match="No data file at"):
        find_files("s3://no-such-bucket/logs")
    with pytest.raises(InputError, match="Cannot read nowhere://logs"):
        find_files("nowhere://logs")
