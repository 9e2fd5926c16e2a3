from collections import Counter

import numpy as np
import pandas as pd
import pytest
from upath import UPath

from widedeep.data import examples, summaries
from widedeep.data.statistics import collecting, spilling
from widedeep.data.statistics.profile import Profile
from widedeep.errors import InputError

IDS = [f"id{number}" for number in np.random.default_rng(0).zipf(1.2, 6000)]
LOG = pd.DataFrame({"click": [0, 1] * 3000, "id": ["", *IDS[1:]], "ids": [f"{one}|x" for one in IDS], "n": 2.5})


@pytest.mark.parametrize("shard_rows", [500, 1700])
def test_more_tokens_than_fit_in_memory_are_counted_exactly_however_they_are_cut(profile, monkeypatch, shard_rows):
    monkeypatch.setattr(examples, "SHARD_ROWS", shard_rows)
    monkeypatch.setattr(collecting, "TOKENS_IN_MEMORY", 100)
    monkeypatch.setattr(spilling, "GROUP_ENTRIES", 300)
    monkeypatch.setattr(collecting, "LIST_BYTES", 2000)
    spilled = []
    monkeypatch.setattr(collecting, "count_on_disk", lambda *call: spilled.append(1) or spilling.count_on_disk(*call))
    features = {"id": {"type": "categorical", "max_tokens": 150}, "ids": {"type": "list", "share": "id"}}
    _, profiles = profile(LOG, LOG[:100], features)
    assert len(spilled) == 2
    for name, tokens in {"id": LOG["id"].tolist(), "ids": IDS + ["x"] * 6000}.items():
        top, expected = profiles["train"].tokens[name], Counter(tokens)
        ranked = sorted(expected.items(), key=lambda pair: (-pair[1], pair[0]))
        assert dict(top.counts.to_pandas().values) == dict(ranked[:150])
        assert (top.distinct, top.total, top.missing) == (len(expected), len(tokens), expected[""])


def test_long_tokens_are_counted_on_disk_and_refused_only_if_the_kept_ones_are_too_long(profile, monkeypatch):
    monkeypatch.setattr(examples, "SHARD_ROWS", 500)
    monkeypatch.setattr(collecting, "TOKENS_IN_MEMORY", 100)
    monkeypatch.setattr(spilling, "GROUP_BYTES", 20_000)
    for module in (summaries, collecting, "widedeep.data.statistics.profile"):
        monkeypatch.setattr(f"{getattr(module, '__name__', module)}.MAX_TOKEN_BYTES", 50_000)
    log = LOG.assign(url=[one.ljust(100, "x") for one in IDS])
    top = profile(log, log[:100], {"url": {"type": "categorical", "max_tokens": 200}})[1]["train"].tokens["url"]
    assert sorted(top.counts["count"].to_pylist()) == sorted(Counter(IDS).values())[-200:]
    with pytest.raises(InputError, match=r"features\.url: .* GB of text, the most for one vocabulary"):
        profile(log, log[:100], {"url": "categorical"})


def test_a_profile_is_read_back_as_saved(profile, tmp_path):
    saved = profile(LOG, LOG, {"id": "categorical", "ids": "list", "n": "numeric"})[1]["train"]
    saved.save(UPath(tmp_path))
    loaded = Profile.load(UPath(tmp_path))
    assert (loaded.rows, loaded.tokens) == (6000, saved.tokens)
    assert (loaded.numbers["n"].mean, loaded.numbers["ids"].values, loaded.numbers["ids"].counts) == (2.5, [2], [6000])
