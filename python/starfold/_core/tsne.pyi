import numpy as np
from numpy.typing import NDArray

from starfold._core.neighbors import MapIndex
from starfold._execution import Execution
from starfold._input import Distances
from starfold._types import Floats, Indices, Points
from starfold.manifold._neighbor_map import MapSearch

def tsne(
    rows: Points | Distances,
    components: int,
    perplexity: float,
    search: MapSearch,
    method: str,
    angle: float,
    early_exaggeration: float,
    early_steps: int,
    exaggeration: float,
    learning_rate: float | None,
    max_steps: int,
    tolerance: float,
    patience: int,
    min_gradient_norm: float,
    init: Floats | str,
    execution: Execution,
    /,
) -> tuple[Floats, NDArray[np.int32], float, float, int]: ...
def tsne_transform(
    embedding: Floats, index: MapIndex, queries: Points | Distances, execution: Execution, /
) -> Floats: ...
def tsne_cost(
    rows: Points | Distances,
    positions: Floats,
    perplexity: float,
    search: MapSearch,
    method: str,
    angle: float,
    execution: Execution,
    /,
) -> tuple[tuple[Floats, Indices, Indices], float, Floats]: ...
