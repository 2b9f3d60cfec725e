"""One way to outlier scores, flags and reasons, from any estimator that can tell."""

from __future__ import annotations

from typing import Annotated, Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import OutlierMixin, clone
from sklearn.utils.validation import check_is_fitted

import starfold
from starfold._columns import read_points
from starfold._errors import read_errors, refuse_errors_as_target
from starfold._estimator import Estimator, check_state
from starfold._parameters import choice, mapping, real, seed
from starfold._state import Sizes, check_fields, one_of, require, shape, size
from starfold._types import Data, Floats, Indices, Points
from starfold.outlier._density import Glosh, LocalFactor, Noise
from starfold.outlier._models import Bottleneck, Likelihood, Prototypes, Subspace
from starfold.outlier._names import ESTIMATORS, WEIGHING, WITH_GAPS
from starfold.outlier._offset import outlier_share, signs
from starfold.outlier._scorer import Isolation, Scorer, as_shares

_SCORERS: dict[str, type[Scorer]] = {
    "IsolationForest": Isolation,
    "LocalOutlierFactor": LocalFactor,
    "GaussianMixture": Likelihood,
    "BayesianGaussianMixture": Likelihood,
    "DBSCAN": Noise,
    "HDBSCAN": Glosh,
    "SelfOrganizingMap": Prototypes,
    "PCA": Subspace,
    "Autoencoder": Bottleneck,
    "VariationalAutoencoder": Bottleneck,
}
_WITH_ERRORS = [ESTIMATORS[name] for name in WEIGHING]
_WITH_GAPS = [ESTIMATORS[name] for name in WITH_GAPS]
_USUAL_CONTAMINATION = 0.01


class OutlierDetector(OutlierMixin, Estimator):
    """Outlier scores and flags, and the columns behind them, by any of nine methods.

    All but the forest and the mixture compare columns with each other, so scale those first.

    Parameters
    ----------
    method : str or estimator, default="forest"
        "forest", "lof", "gmm", "dbscan", "hdbscan", "som", "pca", "autoencoder" or "vae", with
        parameters chosen for the rows; or such an estimator, of which a copy is fitted. The last
        four take errors, and they and the forest take masked and NaN cells.
    contamination : "auto" or float, default="auto"
        The share of the fitted rows to flag, up to 0.5. "auto" is 0.01; but if DBSCAN is given
        its `eps`, it flags the noise.
    threshold : float, optional
        Flag the scores above it instead.
    method_params : dict, optional
        Parameters of the method's estimator, in place of those that would be chosen.
    trim : float, default=0.03
        The share of the rows, those of the highest local outlier factors, that a mixture, map, PCA
        or autoencoder is not fitted to. Raise it if there are more outliers than that.
    random_state, n_jobs, verbose
        As in `KMeans`. Where they are set, they are passed to the estimator.

    Attributes
    ----------
    outlier_scores_ : ndarray of shape (n_samples,)
        Higher is stranger.
    is_outlier_ : ndarray of bool, of shape (n_samples,)
        Whether the score is above `threshold_`.
    threshold_ : float
    offset_ : float
        Its negative, as in scikit-learn.
    estimator_ : estimator
        The fitted model. A DBSCAN needs no fit to give scores, and has `threshold_` as its `eps`.
    method_params_ : dict
        The parameters that were chosen or given for it.
    n_features_in_, feature_names_in_
        As in `KMeans`.

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(500, 3))
    >>> X[7, 2] = 9
    >>> detector = OutlierDetector("lof", contamination=0.002).fit(X)
    >>> np.flatnonzero(detector.is_outlier_).tolist(), int(detector.attributions(X[[7]]).argmax())
    ([7], 2)
    """

    threshold_: float
    offset_: float
    method_params_: dict[str, Any]
    outlier_scores_: Annotated[Floats, shape("rows")]
    is_outlier_: Annotated[NDArray[np.bool_], shape("rows")]
    #: The estimator's class and attributes, and its scorer's state.
    _fitted: tuple[Annotated[str, one_of(_SCORERS)], dict[str, Any], dict[str, Any]]

    def __init__(
        self,
        method: Any = "forest",
        *,
        contamination: float | str = "auto",
        threshold: float | None = None,
        method_params: dict[str, Any] | None = None,
        trim: float = 0.03,
        random_state: Any = None,
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.method = method
        self.contamination = contamination
        self.threshold = threshold
        self.method_params = method_params
        self.trim = trim
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose

    def fit(self, X: Data, y: object = None, X_err: Data = None) -> Self:
        """Score the rows of `X`. `X_err` is one standard deviation for all, a column or a cell."""
        kind, given, named = (
            self._kind(),
            mapping("method_params", self.method_params),
            isinstance(self.method, str),
        )
        share, threshold = self._rule()
        if not 0 <= (trim := real("trim", self.trim)) <= 0.5:
            raise ValueError(f"trim must be from 0 to 0.5, but is {trim}")
        points, columns = read_points(X, gaps=kind in _WITH_GAPS)
        refuse_errors_as_target(y, points)
        errors = _read_errors(kind, X_err, X, points, columns)

        model = getattr(starfold, kind)() if named else clone(self.method)
        scorer = _SCORERS[kind](model.set_params(**self._passed_on(model) | given))
        if kind == "DBSCAN" and ("eps" in given or not named) and share is threshold is None:
            threshold = real("eps", model.eps)
        parameters = (scorer.defaults(points, given) if named else {}) | given
        model.set_params(**parameters)
        scores = scorer.fit(points, errors, trim)
        if threshold is None:
            threshold = float(np.quantile(scores, 1 - (share or _USUAL_CONTAMINATION)))
        if kind == "DBSCAN":
            model.eps = parameters["eps"] = threshold
        self._set_fit(
            columns,
            _fitted=(kind, model.__getstate__(), scorer.state),
            outlier_scores_=scores,
            is_outlier_=scores > threshold,
            threshold_=threshold,
            offset_=-threshold,
            method_params_=parameters,
        )
        self._cache = {"scorer": scorer}
        return self

    def fit_predict(self, X: Data, y: object = None, X_err: Data = None) -> Indices:
        """Score the rows of `X`, and return -1 for each outlier and 1 for the others."""
        return signs(self.fit(X, y, X_err).threshold_ - self.outlier_scores_)

    def outlier_scores(self, X: Data, X_err: Data = None) -> Floats:
        """Each row's score; higher is stranger. A fitted row gets its fitted score."""
        return self._scorer().scores(*self._read(X, X_err))

    def is_outlier(self, X: Data, X_err: Data = None) -> NDArray[np.bool_]:
        """Whether each row's score is above `threshold_`."""
        return self.outlier_scores(X, X_err) > self.threshold_

    def attributions(self, X: Data, X_err: Data = None) -> Floats:
        """Each column's share in making each row strange: they add up to 1, or are all 0."""
        return as_shares(self._scorer().blame(*self._read(X, X_err)))

    def score_samples(self, X: Data, X_err: Data = None) -> Floats:
        """The negative of `outlier_scores`: as in scikit-learn, lower is stranger."""
        return -self.outlier_scores(X, X_err)

    def decision_function(self, X: Data, X_err: Data = None) -> Floats:
        """`score_samples` less `offset_`, which is negative for an outlier."""
        return self.score_samples(X, X_err) - self.offset_

    def predict(self, X: Data, X_err: Data = None) -> Indices:
        """-1 for each outlier, and 1 for the other rows."""
        return signs(self.decision_function(X, X_err))

    @property
    def estimator_(self) -> Any:
        """The fitted model."""
        return self._scorer().model

    def _kind(self) -> str:
        if isinstance(self.method, str):
            return ESTIMATORS[choice("method", self.method, ESTIMATORS)]
        kind = type(self.method).__name__
        if kind not in _SCORERS or not isinstance(self.method, Estimator):
            raise ValueError(f"method must be a name or one of starfold's {', '.join(_SCORERS)}")
        return kind

    def _rule(self) -> tuple[float | None, float | None]:
        share = outlier_share(self.contamination)
        if self.threshold is None:
            return share, None
        if share is not None:
            raise ValueError("set contamination or threshold, but not both")
        if np.isnan(threshold := real("threshold", self.threshold)):
            raise ValueError("threshold must be a number, but is NaN")
        return None, threshold

    def _passed_on(self, model: Any) -> dict[str, Any]:
        key = None if self.random_state is None else seed(self.random_state)
        own = {"random_state": key, "n_jobs": self.n_jobs, "verbose": self.verbose or None}
        return {name: own[name] for name in model.get_params() if own.get(name) is not None}

    def _scorer(self) -> Scorer:
        check_is_fitted(self)
        if "scorer" not in (cache := self._cache):
            kind, attributes, state = self._fitted
            model = getattr(starfold, kind)()
            model.__setstate__(attributes | {"_cache": {}})
            cache["scorer"] = _SCORERS[kind](model, state)
        scorer: Scorer = cache["scorer"]
        return scorer

    def _read(self, X: Data, X_err: Data) -> tuple[Points, Points | None]:
        check_is_fitted(self)
        kind = self._fitted[0]
        points = self._read_new(X, gaps=kind in _WITH_GAPS)
        return points, _read_errors(kind, X_err, X, points, self._columns)

    def _check_state(self, sizes: Sizes) -> None:
        scorer = self._scorer()
        check_state(model := scorer.model)
        if not isinstance(scorer, Noise):  # Its model only holds the parameters.
            require(hasattr(model, "_columns"), "its estimator is not fitted")
            size("dims")(model.n_features_in_, sizes)
            sizes["k"] = getattr(model, "_n_features_out", 1)
        if isinstance(scorer, Glosh):
            size("rows")(model.labels_, sizes)
        if isinstance(scorer, Likelihood):
            shape(*np.shape(model.covariances_))(model.precisions_, sizes)
        check_fields(scorer.state, scorer.kept, "state", sizes)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        kind = ESTIMATORS.get(str(self.method), type(self.method).__name__)
        tags.input_tags.allow_nan = kind in _WITH_GAPS
        return tags


def _read_errors(kind: str, X_err: Data, X: Data, points: Points, columns: Any) -> Points | None:
    if X_err is not None and kind not in _WITH_ERRORS:
        raise ValueError(f"{kind} takes no errors; these methods do: {', '.join(WEIGHING)}")
    return None if X_err is None else read_errors(X_err, X, points, columns)
