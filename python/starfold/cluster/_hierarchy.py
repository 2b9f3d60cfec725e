"""What the estimators that build a hierarchy share."""

from __future__ import annotations

from typing import Annotated, TypeAlias

from sklearn.base import ClusterMixin
from sklearn.utils.validation import check_is_fitted

from starfold import _core
from starfold._estimator import Estimator
from starfold._execution import Execution
from starfold._parameters import integer, real
from starfold._state import Sizes, shape, size, within
from starfold._types import Floats, Indices


def _check_merges(merges: Floats, sizes: Sizes) -> None:
    _core.cut_into(merges, 1, Execution(1))


#: SciPy's linkage matrix.
Merges: TypeAlias = Annotated[Floats, shape("rows-1", 4), _check_merges]


def cut_tree(merges: Floats, n_clusters: object, height: object, execution: Execution) -> Indices:
    """Cut by count or, if that is None, by height."""
    if n_clusters is None:
        return _core.cut_at_height(merges, real("height", height), 1, execution)
    return _core.cut_into(merges, integer("n_clusters", n_clusters), execution)


class Hierarchy(ClusterMixin, Estimator):
    """An estimator whose clusters are one cut through a tree of merges."""

    labels_: Annotated[Indices, shape("rows"), within(-1, "rows-1")]
    n_clusters_: int
    n_leaves_: Annotated[int, size("rows")]
    linkage_matrix_: Merges

    def cut(self, n_clusters: int | None = None, *, height: float | None = None) -> Indices:
        """Return the fitted rows' labels under another cut. The model does not change.

        Parameters
        ----------
        n_clusters : int, optional
            Undo the last ``n_clusters - 1`` merges.
        height : float, optional
            Keep the groups in which every merge is below this.
        """
        if (n_clusters is None) == (height is None):
            raise ValueError("cut takes exactly one of n_clusters and height")
        check_is_fitted(self)
        merges = self.linkage_matrix_
        with self._execution() as execution:
            return cut_tree(merges, n_clusters, height, execution)
