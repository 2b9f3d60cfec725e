"""Non-linear maps."""

from typing import TYPE_CHECKING

from starfold._lazy import lazy_exports

if TYPE_CHECKING:
    from starfold.manifold._classical import ClassicalMDS
    from starfold.manifold._isomap import Isomap
    from starfold.manifold._lle import LocallyLinearEmbedding
    from starfold.manifold._mds import MDS
    from starfold.manifold._trustworthiness import trustworthiness
    from starfold.manifold._tsne import TSNE
    from starfold.manifold._umap import UMAP

__all__ = [
    "MDS",
    "TSNE",
    "UMAP",
    "ClassicalMDS",
    "Isomap",
    "LocallyLinearEmbedding",
    "trustworthiness",
]
__getattr__, __dir__ = lazy_exports(
    __name__,
    {
        "MDS": "_mds",
        "TSNE": "_tsne",
        "UMAP": "_umap",
        "ClassicalMDS": "_classical",
        "Isomap": "_isomap",
        "LocallyLinearEmbedding": "_lle",
        "trustworthiness": "_trustworthiness",
    },
)
