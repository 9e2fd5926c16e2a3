"""How the model is trained."""

from typing import TYPE_CHECKING, Any, Literal

from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt

from widedeep.spec.section import Section, mistake

if TYPE_CHECKING:
    from widedeep.spec.root import Spec


class Optimizer(Section):
    """An optimizer for one part of the model. A name alone stands for `{optimizer: NAME}`."""

    optimizer: Literal["ftrl", "adagrad", "adam", "rmsprop", "sgd"] | None = None
    """By default FTRL for `wide`, Adagrad for `embeddings` and Adam for `deep`."""
    learning_rate: PositiveFloat | None = None
    """It applies to the loss summed over the batch. By default, one that suits the optimizer."""
    l2: NonNegativeFloat = 0.0
    """Each row of data adds this times the squares of the weights that it used, so a table's update stays sparse."""

    @classmethod
    def expand(cls, value: Any) -> Any:
        return {"optimizer": value} if isinstance(value, str) else value


class Train(Section):
    """How the model is trained."""

    epochs: PositiveInt = 20
    """A ceiling: training stops early, and keeps the best epoch's weights."""
    batch_size: int | None = Field(None, ge=2)
    """Rows per step. By default 1,024, or fewer on small data."""
    seed: int = Field(0, ge=0, lt=2**30)
    """The same seed gives the same model."""
    wide: Optimizer = Optimizer()
    """For the wide tower's weights."""
    embeddings: Optimizer = Optimizer()
    """For the deep tower's embeddings."""
    deep: Optimizer = Optimizer()
    """For the deep tower's layers."""
    clip_norm: PositiveFloat | None = None
    """The largest norm allowed for the gradient of a batch's mean loss."""
    plateau: float = Field(0.5, gt=0, le=1)
    """What the deep tower's learning rates are multiplied by after an epoch that brought no gain."""
    patience: PositiveInt | None = None
    """Stop after this many epochs without a gain. By default 1, or up to 8 where epochs are short."""
    negative_rate: float = Field(1.0, gt=0, le=1)
    """Train on this share of the negative rows. Scores stay calibrated."""
    warm_start: bool = False
    """Begin from the served version, matching rows by token."""
    mixed_precision: bool = False
    """Train the MLP in bfloat16. The exported model is float32 either way."""
    tables_on_cpu: bool = False
    """With a GPU, keep the sparse tables in the machine's main memory."""
    checkpoint_seconds: NonNegativeFloat = 120
    """How often a long training saves its state, for a killed run to resume from."""

    def check(self, spec: "Spec") -> None:
        if self.negative_rate < 1 and spec.label.classes:
            raise mistake("a label with classes has no negative rows. Remove this key.", "train", "negative_rate")
        for part in ("wide", "embeddings"):
            if (name := getattr(self, part).optimizer) in ("adam", "rmsprop"):
                raise mistake(
                    f"{name} would update every row of the table at each step. Use ftrl, adagrad or sgd.", "train", part
                )
