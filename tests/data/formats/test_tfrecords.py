import pytest

from tests.data.reading import as_example, as_tfrecords, cut_finely, framed, read, refusal, write
from widedeep.data.files import find_files
from widedeep.data.reader import plan
from widedeep.spec.column_types import NUMBER, TEXT
from widedeep.spec.dialect import Dialect

GOOD = as_tfrecords([{"id": 7, "price": 2.5}] * 40)
ONE = GOOD[: len(GOOD) // 40]


@pytest.mark.parametrize("compression", ["", "GZIP"])
def test_a_file_that_tensorflow_wrote(tmp_path, compression):
    import tensorflow as tf

    example = tf.train.Example()
    example.features.feature["id"].int64_list.value.append(-(2**62) - 1)
    example.features.feature["price"].float_list.value.append(15.86)
    example.features.feature["tags"].bytes_list.value.extend(["é".encode(), b"b"])
    example.features.feature["image"].bytes_list.value.append(b"\xff\xd8")
    example.features.feature["unset"].Clear()
    with tf.io.TFRecordWriter(str(tmp_path / "data-00000-of-00001"), compression) as writer:
        writer.write(example.SerializeToString())
        writer.write(b"")
    assert read(tmp_path, {"price": NUMBER}) == [
        {"id": str(-(2**62) - 1), "price": 15.86, "tags": "é|b", "unset": ""},
        {"id": "", "price": None, "tags": "", "unset": ""},
    ]


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        (ONE[:-1], ": the TFRecord file is cut off or damaged"),
        (ONE[:20] + b"?" + ONE[21:] + ONE, ": the TFRecord file is cut off or damaged"),
        (b"\xff" * 40, ": the TFRecord file is cut off or damaged"),
        (bytes(64), ": the TFRecord file is cut off or damaged"),
        (framed(b"not an example"), ": "),
        (framed(as_example({"price": [1.0, 2.0]})), ", column 'price': '1|2' is not a number"),
        (framed(bytes(65 << 20))[:99], ": over 64 MiB"),
    ],
    ids=range(7),
)
@pytest.mark.parametrize("in_pieces", [False, True])
def test_a_fault_is_placed(tmp_path, monkeypatch, fault, message, in_pieces):
    if in_pieces:
        cut_finely(monkeypatch)
    assert f"log.tfrecord, record 41{message}" in refusal(
        write(tmp_path / "log.tfrecord", GOOD + fault), {"price": NUMBER}
    )


def test_a_feature_has_one_type_in_a_file(tmp_path):
    file = write(tmp_path / "log.tfrecord", as_tfrecords([{"id": 7}, {"id": 7}, {"id": "7"}, {"id": 7.0}]))
    assert "record 3: " in refusal(file, {"id": TEXT})


def test_the_stored_types_are_known(tmp_path):
    write(tmp_path / "1.tfrecord", as_tfrecords([{"ID": 7, "price": 2.5}]))
    write(tmp_path / "2.tfrecord", as_tfrecords([{"ID": "7", "city": "Oslo", "other": 1}]))
    (piece,) = plan(find_files(str(tmp_path)), Dialect())
    assert piece.example_types(["id", "price", "city", "none"]) == {"id": "int64", "price": "float", "city": "bytes"}
    (piece,) = plan(find_files(str(write(tmp_path / "log.csv", "id\n7\n"))), Dialect())
    assert piece.example_types(["id"]) == {}
