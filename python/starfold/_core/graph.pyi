import numpy as np
from numpy.typing import NDArray

from starfold._execution import Execution
from starfold._input import Distances
from starfold._metrics import Search
from starfold._types import Floats, Indices, Points

def minimum_spanning_tree(
    data: Points | Distances, min_samples: int, search: Search, execution: Execution, /
) -> tuple[Indices, Floats]: ...

class NegativeCycleError(ValueError): ...

def shortest_path(
    graph: Distances,
    method: str,
    directed: bool,
    unweighted: bool,
    predecessors: bool,
    sources: Indices | None,
    execution: Execution,
    /,
) -> tuple[Floats, NDArray[np.int32]]: ...
