"""The interface of a measure of relatedness. A plug-in writes `Measure.relate`."""

from abc import abstractmethod
from typing import TYPE_CHECKING, ClassVar

from shillbench.core.arrays import Floats
from shillbench.core.settings import Settings

if TYPE_CHECKING:
    from shillbench.graph.features import Features


class Measure(Settings):
    """A measure's settings, and how it scores the items against a target."""

    needs_edges: ClassVar[bool] = True
    """Whether it reads `features.edges`, and not only the filtered vectors."""

    @abstractmethod
    def relate(self, features: "Features", target: int) -> Floats:
        """A finite number for each item: the higher, the more related to the target."""
