"""Writes TFRecord files."""

import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import tensorflow as tf
from upath import UPath


def write_records(file: UPath, messages: Iterable[Any]) -> None:
    """Write protos by way of a local file, since TensorFlow knows fewer file systems than `UPath` does."""
    with tempfile.TemporaryDirectory() as folder:
        with tf.io.TFRecordWriter(f"{folder}/records") as writer:
            for message in messages:
                writer.write(message.SerializeToString())
        file.write_bytes(Path(folder, "records").read_bytes())
