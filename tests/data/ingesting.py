"""Runs the data step alone, on files in a folder."""

import tempfile
from dataclasses import dataclass

import pandas as pd
from upath import UPath

from widedeep.data.examples import column_names, shards
from widedeep.data.ingest import Ingested, ingest
from widedeep.engine import Engine
from widedeep.spec import Spec, load_spec


@dataclass
class Examples:
    spec: Spec
    folder: UPath
    made: Ingested

    def frame(self, split):
        names = column_names(self.folder, split)
        return pd.concat([shard.read(names).to_pandas() for shard in shards(self.folder, split)], ignore_index=True)

    def column(self, split, name):
        return self.frame(split)[name].tolist()


def write(file, content):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(content if isinstance(content, str) else content.to_csv(index=False))


def ingested(folder, data, day=None, store=None, **settings):
    data = {key: str(folder / value) if key in ("train", "eval", "path") else value for key, value in data.items()}
    spec = load_spec({"name": "m", "data": data, "label": "click", "features": {"x": "categorical"}} | settings)
    out = UPath(tempfile.mkdtemp(dir=folder, prefix="_examples"))
    return Examples(spec, out, ingest(spec, out, Engine(), day, store))
