"""Pushes of small folders that stand for models. `Versions` copies files and never loads them."""

from upath import UPath

from tests.support import make_spec
from widedeep.serving_config.pushing import Candidate, push
from widedeep.serving_config.record import Origin, Record

FILES = ["saved_model.pb", "assets/keys.txt", "variables/variables.index", "variables/variables.data"]


def model_folder(parent, model_id):
    folder = UPath(parent) / "models" / model_id
    for name in FILES:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(f"{model_id} {name}")
    Record(model_id=model_id, spec=make_spec()).save(folder)
    return folder


def pusher(versions, scratch):
    """`pushes("a")` pushes the model "a", as judged against the version served at that moment."""

    def pushes(model_id, serve=None, origin=None, **fields):
        spec = make_spec(name=versions.name, serve=serve or {})
        fields = {"baseline": versions.served()} | fields
        return push(versions, Candidate(spec, model_folder(scratch, model_id), Origin(**origin or {}), **fields))

    return pushes


def is_whole(folder):
    model_id = Record.load(folder).model_id
    return all((folder / name).read_text() == f"{model_id} {name}" for name in FILES)
