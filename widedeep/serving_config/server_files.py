"""The files beside `models.config` that start TF Serving: batching, monitoring and Compose."""

from collections.abc import Mapping
from importlib.metadata import version

import yaml
from upath import UPath

from widedeep.folders import remove_drafts, write_whole
from widedeep.serving_config.models_config import MODELS_CONFIG

BATCHING_CONFIG, MONITORING_CONFIG, COMPOSE_FILE = "batching.config", "monitoring.config", "compose.yaml"

_BATCHING = """\
# A request of more rows than max_batch_size is refused. One above max_execution_batch_size is run in parts.
max_batch_size { value: 100000 }
enable_large_batch_splitting { value: true }
max_execution_batch_size { value: 2048 }
# A lone request waits for nothing: batches form while the threads are busy.
batch_timeout_micros { value: 0 }
max_enqueued_batches { value: 1000 }
"""
_MONITORING = 'prometheus_config { enable: true path: "/monitoring/prometheus/metrics" }\n'
_OURS = b"# Written anew by each push while this line stays. Changes can also go in compose.override.yaml.\n"
_MOUNTED = "/etc/widedeep"


def write_server_files(root: UPath, base_paths: Mapping[str, str]) -> None:
    """`base_paths` are those of `models.config`, by model. A file that a user made or tuned is left alone."""
    for name in (MODELS_CONFIG, BATCHING_CONFIG, MONITORING_CONFIG, COMPOSE_FILE):
        remove_drafts(root / name)
    for name, text in ((BATCHING_CONFIG, _BATCHING), (MONITORING_CONFIG, _MONITORING)):
        if not (root / name).exists():
            write_whole(root / name, text.encode())
    compose = yaml.safe_dump(_compose(root, base_paths), sort_keys=False, allow_unicode=True)
    if not (root / COMPOSE_FILE).exists() or (root / COMPOSE_FILE).read_bytes().startswith(_OURS):
        write_whole(root / COMPOSE_FILE, _OURS + compose.replace("$", "$$").encode())


def _compose(root: UPath, base_paths: Mapping[str, str]) -> dict[str, object]:
    mounts = {path: f"./{name}" for name, path in base_paths.items() if "://" not in path and (root / name).exists()}
    # The folder, because a mounted file would stay the old one when a push replaces it.
    mounts |= {_MOUNTED: "."} if mounts else {}
    configs = _MOUNTED if mounts else str(root).rstrip("/")
    service = {
        "image": f"tensorflow/serving:{_image_tag()}",
        # The image's own entry point is a shell, which would not pass SIGTERM on.
        "entrypoint": ["tensorflow_model_server"],
        "command": [
            "--port=8500",
            "--rest_api_port=8501",
            f"--model_config_file={configs}/{MODELS_CONFIG}",
            "--model_config_file_poll_wait_seconds=5",
            "--enable_batching=true",
            f"--batching_parameters_file={configs}/{BATCHING_CONFIG}",
            f"--monitoring_config_file={configs}/{MONITORING_CONFIG}",
        ],
        "init": True,
        "ports": ["127.0.0.1:8500:8500", "127.0.0.1:8501:8501"],
        "volumes": [
            {"type": "bind", "source": source, "target": target, "read_only": True} for target, source in mounts.items()
        ],
        "restart": "unless-stopped",
    }
    return {"services": {"serving": service}}


def _image_tag() -> str:
    series = ".".join(version("tensorflow").split(".")[:2])
    return "2.16.1" if series == "2.16" else f"{series}.0"
