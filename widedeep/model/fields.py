"""How a model treats each of its id inputs."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Field:
    """A bag is the ragged input `bag/NAME`. The other fields are the columns of `ids`, in their order."""

    name: str
    size: int
    """Its ids run from 0 to `size - 1`."""
    wide: bool = True
    """Whether each id has a weight in the wide tower."""
    dim: int = 0
    """The width of its embedding in the deep tower; 0 for none."""
    bag: bool = False
    table: str | None = None
    """Fields that name the same table share their embeddings."""
    pretrained: bool = False
    """Whether its embeddings start from given vectors."""
    frozen: bool = False
    """Whether training leaves its embeddings as they are."""
    paired: bool = False
    """Whether the deep tower adds the dot products of its embedding with those of the other paired fields."""

    @property
    def fused_by(self) -> tuple[bool, int, bool]:
        """Fields that agree in this are embedded in one table. In its order, paired tables come last."""
        return self.paired, self.dim, self.frozen
