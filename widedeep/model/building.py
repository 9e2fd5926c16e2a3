"""From the spec and the transform's layout to a model."""

from collections.abc import Collection, Mapping
from dataclasses import replace

import psutil

from widedeep.errors import InputError
from widedeep.model.fields import Field
from widedeep.model.kinds import KINDS
from widedeep.model.wide_deep import WideDeep
from widedeep.preprocessing.layout import IdField, Layout
from widedeep.spec import Spec
from widedeep.spec.features import Tokens

COARSE_BUCKETS = 12
ID_ROWS = 1000
"""A feature with more tokens than this is taken for an ID, such as a user or an item."""
MAX_TABLE_ROWS = 2**31 - 1
# Training holds the weights, FTRL's two slots or Adagrad's one, the best epoch's copy, and a checkpoint being written.
BYTES_PER_WEIGHT = 4 * 5


def build_model(
    spec: Spec, layout: Layout, without: Collection[str] = (), dims: Mapping[str, int] | None = None
) -> WideDeep:
    """The untrained model, less the features and crosses in `without`. `dims` fixes the widths of some tables."""
    fields = model_fields(spec, layout, without, dims or {})
    kind = KINDS[spec.model.kind]
    return kind(
        fields,
        numbers=[at for at, name in enumerate(layout.numbers) if "deep" in _towers(spec, name, [name], without)],
        classes=len(spec.label.classes) if spec.label.classes else None,
        bfloat16=spec.train.mixed_precision,
        table_device="/CPU:0" if spec.train.tables_on_cpu else None,
        seed=spec.train.seed,
        **{key: getattr(spec.model, key) for key in ("hidden", "dropout", "batch_norm", *kind.options)},
    )


def model_fields(spec: Spec, layout: Layout, without: Collection[str], dims: Mapping[str, int]) -> list[Field]:
    fields = []
    for field in layout.fields + layout.bags:
        towers = _towers(spec, field.name, field.sources, without) & (
            {"wide"} if field.kind == "cross" else {"wide", "deep"}
        )
        # The deep tower reads a number by its value, to which a few coarse buckets add nothing.
        coarse = field.kind == "bucket" and field.size <= COARSE_BUCKETS
        embedded = not coarse or "wide" not in towers or KINDS[spec.model.kind].embeds_all
        pretrained = getattr(spec.features.get(field.table), "pretrained", None)
        fields.append(
            Field(
                field.name,
                field.size,
                wide="wide" in towers,
                dim=(dims.get(field.table) or _dim(spec, field)) if embedded and "deep" in towers else 0,
                bag=field in layout.bags,
                table=field.table,
                pretrained=bool(pretrained),
                frozen=bool(pretrained and pretrained.frozen),
            )
        )
    return _with_ids_paired(fields, spec.features_of(Tokens)) if spec.model.id_products else fields


def _with_ids_paired(fields: list[Field], tokens: Collection[str]) -> list[Field]:
    """If there are several. Pretrained vectors come at any scale, so their products could start anywhere."""
    embedded = [field for field in fields if field.name in tokens and field.dim and not field.pretrained]
    ids = {field.name for field in embedded if field.size > ID_ROWS}
    return [replace(field, paired=field.name in ids) for field in fields] if len(ids) > 1 else fields


def _towers(spec: Spec, name: str, sources: list[str], without: Collection[str]) -> set[str]:
    if any(part in without for part in (name, *sources)):
        return set()
    return set(spec.model.towers).intersection(spec.features[sources[0]].towers if len(sources) == 1 else ["wide"])


def _dim(spec: Spec, field: IdField) -> int:
    given = getattr(spec.features.get(field.table), "dim", None) or spec.model.dim
    if given or KINDS[spec.model.kind].embeds_all:
        return given or 16
    # Few distinct widths, because each is a table with its own lookup and update.
    return 8 if field.size <= ID_ROWS else 16


def require_room(fields: list[Field], classes: int, memory: float | None = None) -> None:
    """Refuse tables that cannot fit in `memory` bytes, by default this machine's."""
    memory = memory or psutil.virtual_memory().total
    embedded = {field.table: field.size * field.dim for field in fields if field.dim}
    needed = BYTES_PER_WEIGHT * (sum(embedded.values()) + sum(field.size * classes for field in fields if field.wide))
    largest = max(fields, key=lambda field: field.size * (field.dim + classes * field.wide))
    remedy = f"{largest.name!r} has {largest.size:,} rows: lower its hash_buckets, buckets, max_tokens or dim."
    if needed > memory:
        raise InputError(
            f"Training the tables needs {needed / 1e9:,.0f} GB, and there is {memory / 1e9:,.0f} GB. {remedy}"
        )
    if sum(field.size for field in fields) > MAX_TABLE_ROWS:
        raise InputError(f"The tables have more than {MAX_TABLE_ROWS:,} rows in all. {remedy}")
