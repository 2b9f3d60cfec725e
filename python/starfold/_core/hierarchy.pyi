from starfold._execution import Execution
from starfold._metrics import Search
from starfold._types import Floats, Indices, Points
from starfold.cluster._linkage import Pairs

def cut_at_height(
    merges: Floats, height: float, min_size: int, execution: Execution, /
) -> Indices: ...
def cut_into(merges: Floats, clusters: int, execution: Execution, /) -> Indices: ...
def linkage(
    data: Points | Pairs, method: str, search: Search, execution: Execution, /
) -> Floats: ...
def constrained_linkage(
    data: Points | Pairs, edges: Indices, method: str, search: Search, execution: Execution, /
) -> tuple[Floats, int]: ...
def divisive_linkage(
    points: Points, restarts: int, seed: int, execution: Execution, /
) -> Floats: ...
def divisive_clusters(
    points: Points, clusters: int, restarts: int, seed: int, execution: Execution, /
) -> tuple[Indices, Indices, Floats]: ...
def divisive_predict(
    queries: Points, children: Indices, planes: Floats, execution: Execution, /
) -> Indices: ...
