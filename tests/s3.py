"""An S3 server on loopback. Use with `from tests.s3 import bucket, s3_server  # noqa: F401`."""

import os
import uuid

import pytest
from upath import UPath


@pytest.fixture(scope="session")
def s3_server():
    """The endpoint of moto's server."""
    from moto.server import ThreadedMotoServer

    server = ThreadedMotoServer("127.0.0.1", port=0, verbose=False)
    server.start()
    yield "http://{}:{}".format(*server.get_host_and_port())
    server.stop()


@pytest.fixture
def bucket(s3_server, monkeypatch):
    """A new, empty bucket. The environment names the server, a region and keys, so a client asks no other host."""
    from s3fs import S3FileSystem

    for name in [name for name in os.environ if name.startswith("AWS_")]:
        monkeypatch.delenv(name)
    settings = {
        "AWS_ENDPOINT_URL": s3_server,
        "AWS_DEFAULT_REGION": "us-east-1",
        "AWS_ACCESS_KEY_ID": "testing",
        "AWS_SECRET_ACCESS_KEY": "testing",
        "AWS_CONFIG_FILE": os.devnull,
        "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
        "AWS_EC2_METADATA_DISABLED": "true",
        "no_proxy": "127.0.0.1",
    }
    for name, value in settings.items():
        monkeypatch.setenv(name, value)
    S3FileSystem.clear_instance_cache()
    path = UPath(f"s3://test-{uuid.uuid4().hex}")
    path.fs.mkdir(path.path)
    yield path
    S3FileSystem.clear_instance_cache()
