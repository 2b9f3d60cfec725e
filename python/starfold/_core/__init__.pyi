# One stub for each file in python/bindings.
from starfold._core.centers import *
from starfold._core.density import *
from starfold._core.eigsh import *
from starfold._core.graph import *
from starfold._core.hierarchy import *
from starfold._core.implicit import *
from starfold._core.isomap import *
from starfold._core.kernel_pca import *
from starfold._core.lle import *
from starfold._core.mds import *
from starfold._core.mixture import *
from starfold._core.neighbors import *
from starfold._core.neural import *
from starfold._core.outlier import *
from starfold._core.pca import *
from starfold._core.scaling import *
from starfold._core.significance import *
from starfold._core.som import *
from starfold._core.symbolic import *
from starfold._core.tsne import *
from starfold._core.umap import *

simd_level: str

def default_threads() -> int: ...
def set_default_threads(threads: int) -> None: ...
