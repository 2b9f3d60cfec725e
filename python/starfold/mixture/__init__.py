"""Gaussian mixtures."""

from typing import TYPE_CHECKING

from starfold._lazy import lazy_exports

if TYPE_CHECKING:
    from starfold.mixture._bayesian import BayesianGaussianMixture
    from starfold.mixture._deconvolution import ExtremeDeconvolution
    from starfold.mixture._gaussian import GaussianMixture

__all__ = ["BayesianGaussianMixture", "ExtremeDeconvolution", "GaussianMixture"]
__getattr__, __dir__ = lazy_exports(
    __name__,
    {
        "BayesianGaussianMixture": "_bayesian",
        "ExtremeDeconvolution": "_deconvolution",
        "GaussianMixture": "_gaussian",
    },
)
