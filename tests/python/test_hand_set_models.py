"""Models whose attributes are set by hand, as for a published mixture or set of eigenspectra."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import cluster, decomposition, mixture
from sklearn.exceptions import NotFittedError

import starfold

X = np.random.default_rng(0).normal(size=(300, 3)) @ [[2, 1, 0], [0, 1, 0.5], [0, 0, 0.3]]


def copied(model, source, *names):
    for name in names:
        setattr(model, name, getattr(source, name))
    return model


@pytest.mark.parametrize("kind", ["full", "tied", "diag", "spherical"])
@pytest.mark.parametrize("spread", ["covariances_", "precisions_cholesky_"])
def test_a_mixture_scores_from_either_spread(kind, spread):
    peer = mixture.GaussianMixture(2, covariance_type=kind, random_state=0).fit(X)
    model = starfold.GaussianMixture(2, covariance_type=kind)
    copied(model, peer, "weights_", "means_", spread)
    assert_allclose(model.score_samples(X), peer.score_samples(X))
    assert_allclose(model.predict_proba(X), peer.predict_proba(X), atol=1e-12)
    assert_allclose(model.bic(X), peer.bic(X))


@pytest.mark.parametrize("fitted", [False, True])
@pytest.mark.parametrize("kind", [starfold.GaussianMixture, starfold.ExtremeDeconvolution])
def test_samples_follow_the_covariances(kind, fitted):
    model, units = kind(random_state=0), np.array([1e-17, 1e42])
    if fitted:
        model.fit(X[:, :2])
    model.weights_, model.means_ = [1], [[0, 0]]
    model.covariances_ = [np.outer(units, units) * [[1, 0.8], [0.8, 4]]]
    assert_allclose(
        np.cov(model.sample(20_000)[0] / units, rowvar=False), [[1, 0.8], [0.8, 4]], 0.05
    )


def test_centres():
    peer = cluster.KMeans(4, random_state=0).fit(X.astype(np.float32))
    model = copied(starfold.KMeans(4), peer, "cluster_centers_")
    assert_array_equal(model.predict(X), peer.labels_)


def test_components():
    peer = decomposition.PCA(2).fit(X)
    model = copied(starfold.PCA(2), peer, "mean_", "components_", "explained_variance_")
    assert_allclose(model.transform(X), peer.transform(X))
    with pytest.raises(ValueError, match="expecting 3 features"):
        model.transform(X[:, :2])


def test_a_model_without_its_defining_attribute_is_not_fitted():
    model = starfold.GaussianMixture()
    model.weights_ = [1]
    with pytest.raises(NotFittedError):
        model.predict(X)
