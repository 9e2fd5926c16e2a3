"""Where the rows are."""

from typing import TYPE_CHECKING, Any

from pydantic import Field, PositiveInt, model_validator

from widedeep.spec.dialect import Dialect
from widedeep.spec.section import Location, Section, mistake

if TYPE_CHECKING:
    from widedeep.spec.root import Spec


class Split(Section):
    """How the rows of `path` are divided. With neither `by` nor `time`, a hash of each row decides."""

    eval: float = Field(0.1, gt=0, lt=1)
    """The share of rows to judge the model on."""
    by: str | None = None
    """A column, such as the user's ID, none of whose values is to be on both sides."""
    time: str | None = None
    """A column of dates or times: the latest rows are eval."""

    @classmethod
    def expand(cls, value: Any) -> Any:
        return {"eval": value} if isinstance(value, str | float) else value

    @model_validator(mode="after")
    def _one_rule(self) -> "Split":
        if self.by and self.time:
            raise mistake("give by or time, not both.", "time")
        return self


class Window(Section):
    """The latest days of files or folders that have a date in their name. A number stands for `{days: N}`."""

    days: int = Field(ge=1, le=36_500)
    """How many days to read, the eval days included. The last is the run's day: by default, the latest present."""
    eval_days: PositiveInt = 1
    """How many of the latest days that have files are eval, unless `split` is given."""

    @classmethod
    def expand(cls, value: Any) -> Any:
        return {"days": value} if isinstance(value, str | int) else value


class Data(Dialect):
    """Where the rows are, and how to read them. Give `train` and `eval`, or `path`."""

    train: Location | None = None
    """The rows to learn from: a file, a folder or a glob."""
    eval: Location | None = None
    """The rows to judge the model on."""
    path: Location | None = None
    """One source for both: a file, a folder or a glob."""
    split: Split | None = None
    """How to divide `path`. By default a hash of each row makes a tenth of them eval."""
    window: Window | None = None
    """Read only the latest days of `path`."""

    @property
    def row_split(self) -> Split | None:
        """The rule that divides rows, or None where whole files are train or eval."""
        return self.split or (Split() if self.path and not self.window else None)

    @model_validator(mode="after")
    def _one_way_to_split(self) -> "Data":
        if not self.path:
            for key in ("split", "window"):
                if getattr(self, key):
                    raise mistake("this divides one source. Name it in data.path, in place of train and eval.", key)
            for key in ("train", "eval"):
                if not getattr(self, key):
                    raise mistake("this key is required. Give train and eval, or one source as path.", key)
        elif self.train or self.eval:
            raise mistake("give path, or train and eval, not both.", "path")
        elif self.skip_lines.train != self.skip_lines.eval:
            raise mistake("with path, give one number for all files.", "skip_lines")
        if self.window and not self.split and self.window.eval_days >= self.window.days:
            raise mistake(
                f"must be more than eval_days, {self.window.eval_days}, to leave a day to train on.", "window", "days"
            )
        if self.window and self.split and self.window.eval_days > 1:
            raise mistake("give eval_days or data.split, not both.", "window", "eval_days")
        return self

    def check(self, spec: "Spec") -> None:
        for key in ("by", "time"):
            if self.split and getattr(self.split, key) == spec.label.column:
                raise mistake("this column is the label. Split on another.", "data", "split", key)
