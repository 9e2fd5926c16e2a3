"""Prints what `explain` and `ablate` found."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from rich import box
from rich.console import Console
from rich.table import Table

from widedeep.printable import printable
from widedeep.report.wording import figure, interval, shortened

if TYPE_CHECKING:
    from widedeep.evaluation.ablation import Ablation, Effect
    from widedeep.evaluation.contributions import Logit, RowExplanation
    from widedeep.evaluation.explain import Explanation

MAX_KEYS, MAX_SLICES = 10, 12
_TEXT_COLUMNS = {"feature", "key", "class", "slice", "verdict", "added by"}


def print_explanation(found: "Explanation") -> None:
    if found.importance and found.importance.features:
        _print_table(
            f"The AUC lost when a feature is shuffled, on {found.importance.rows:,} eval rows",
            ["feature", "AUC lost", "95% interval"],
            [
                (it.feature, figure(it.auc_drop), interval(it.auc_drop_low, it.auc_drop_high))
                for it in found.importance.features
            ],
        )
    if found.weights:
        classes = found.weights[0].label is not None
        _print_table(
            "The strongest wide weights, a few of each feature and cross",
            ["key", *["class"] * classes, "weight", "count"],
            [(it.key, *[it.label or ""] * classes, figure(it.weight, "+.3f"), f"{it.count:,}") for it in found.weights],
        )
    for row in found.rows:
        _print_row(row)
    for note in found.notes:
        print(note)
    print(f"All {found.weights_written:,} named wide weights of version {found.version} are in {found.weights_file}")


def _print_row(row: "RowExplanation") -> None:
    likeliest = max(row.score, key=row.score.__getitem__) if isinstance(row.score, dict) else ""

    def value(logit: "Logit") -> float:
        return logit[likeliest] if isinstance(logit, dict) else logit

    keys = sorted(row.keys, key=lambda key: -abs(value(key.weight)))
    lines = [("bias", value(row.bias)), ("deep tower", value(row.deep)), ("wide tower", value(row.wide))]
    lines += [(f"  {key.key}{' (unknown)' * key.unknown}", value(key.weight)) for key in keys[:MAX_KEYS]]
    if rest := keys[MAX_KEYS:]:
        lines.append((f"  {len(rest):,} more", sum(value(key.weight) for key in rest)))
    title = f"Row {row.row} scores {value(row.score):.4f}" + (f" for {likeliest}" if likeliest else "")
    _print_table(title, ["added by", "to the logit"], [(name, figure(logit, "+.3f")) for name, logit in lines])


def print_ablation(found: "Ablation") -> None:
    from widedeep.evaluation.summary import slice_name

    print(f"With both towers and every input, the AUC is {figure(found.auc)}.\n")
    for variant in found.variants:
        # The slices whose intervals lie furthest from zero say most.
        judged = [part for part in variant.slices if part.difference_low is not None]
        shown = sorted(judged, key=lambda part: -max(part.difference_low or 0, -(part.difference_high or 0)))[
            :MAX_SLICES
        ]
        _print_table(
            f"What {variant.part} adds ({variant.name})",
            ["slice", "AUC without", "added", "95% interval", "verdict"],
            [("overall", *_effect(variant)), *((slice_name(part.slice), *_effect(part)) for part in shown)],
            caption=f"{hidden:,} more slices with --json" if (hidden := len(variant.slices) - len(shown)) else None,
        )
    for name in found.skipped:
        print(f"Not trained, as it would have no input: {printable(name)}.")
    print("By the rule of thumb, 0.001 is a gain, and under 0.0005 is not worth keeping.")
    print("A ? marks a verdict that the interval leaves open.")


def _effect(effect: "Effect") -> tuple[str, ...]:
    verdict = f"{effect.verdict}{'' if effect.clear else '?'}" if effect.verdict else ""
    spread = interval(effect.difference_low, effect.difference_high, "+.4f")
    return figure(effect.auc), figure(effect.difference, "+.4f"), spread, verdict


def _print_table(title: str, headings: list[str], rows: Iterable[Sequence[str]], caption: str | None = None) -> None:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, caption=caption)
    for heading in headings:
        table.add_column(heading, justify="left" if heading in _TEXT_COLUMNS else "right", overflow="fold")
    for row in rows:
        table.add_row(*map(shortened, row))
    console = Console(markup=False, emoji=False, highlight=False)
    console.width = console.width if console.is_terminal else 200
    console.print(printable(title), style="bold")
    console.print(table, "")
