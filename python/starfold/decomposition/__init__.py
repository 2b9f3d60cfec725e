"""Principal components."""

from typing import TYPE_CHECKING

from starfold._lazy import lazy_exports

if TYPE_CHECKING:
    from starfold.decomposition._incremental import IncrementalPCA
    from starfold.decomposition._kernel_pca import KernelPCA
    from starfold.decomposition._pca import PCA

__all__ = ["PCA", "IncrementalPCA", "KernelPCA"]
__getattr__, __dir__ = lazy_exports(
    __name__, {"PCA": "_pca", "IncrementalPCA": "_incremental", "KernelPCA": "_kernel_pca"}
)
