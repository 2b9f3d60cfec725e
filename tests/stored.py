"""The stored models, which hold every release to format 1, and what they predicted when stored.

Run as a script, this stores each of NEW that has no file yet. It never changes one that has.
"""

import json
import warnings
from pathlib import Path

import astropy.units as u
import numpy as np
from astropy.table import Table
from scipy.sparse import csr_array
from sklearn.pipeline import Pipeline, make_pipeline

import starfold
from oracles.distances import pairwise
from oracles.samples import blobs
from starfold.workflows import EmbeddedPreparation, PixelPreparation, Preparation, Recipe

FOLDER = Path(__file__).parent / "python" / "stored_models"
MODELS = {path.stem.removeprefix("format1_"): path for path in sorted(FOLDER.glob("*.npz"))}
PREDICTIONS = FOLDER / "predictions.json"


def new_rows(columns):
    """Some near every stored model's own rows, and some far from them."""
    sizes = np.array([[0.3], [1], [3], [22]])
    return sizes * (1 + 0.5 * np.sin(np.arange(4 * columns) ** 2).reshape(4, columns))


def new_table(steps):
    while isinstance(steps, EmbeddedPreparation):
        steps = steps.first
    if isinstance(steps, PixelPreparation):
        columns = dict.fromkeys(steps.units, new_rows(len(steps.live)))
    else:
        columns = dict(zip(steps.units, new_rows(len(steps.units)).T, strict=True))
    return Table(columns | {f"{name}_error": 0.1 * cells for name, cells in columns.items()})


def predictions(model):
    """The main results of any saved thing for new rows, by name."""
    if isinstance(model, Preparation):
        return {"points": model.apply(new_table(model)).points}
    if isinstance(model, Recipe):
        table = new_table(model.preparation)
        result = starfold.apply_model(model, table)
        return {name: result[name] for name in result.colnames if name not in table.colnames}
    first = model[0] if isinstance(model, Pipeline) else model
    if not hasattr(first, "n_features_in_"):
        return {}
    methods = ("predict", "predict_proba", "transform", "score_samples", "kneighbors", "residuals")
    rows = new_rows(first.n_features_in_)
    if isinstance(model, starfold.PCA) and not model.noise_variance_:
        methods = ("transform",)  # It may have no density.
    return {name: getattr(model, name)(rows) for name in methods if hasattr(model, name)}


X = blobs(40, 3) / 4
DISTANCES = pairwise(X[:12])
SPECTRA = Table(
    {"flux": new_rows(6).repeat(8, 0) * (1 + blobs(32, 6) / 99), "wavelength": [np.r_[1:7.0]] * 32}
)
STARS = Table(
    np.c_[abs(X) * [30, 10, 1], np.full((40, 3), 0.1)],
    names=[f"{name}{end}" for end in ("", "_error") for name in ("ra", "dec", "G")],
)
SMALL = {"hidden_layer_sizes": (3,), "max_iter": 2, "n_components": 1}


def precomputed(kind, *arguments, **settings):
    return lambda: kind(*arguments, metric="precomputed", **settings).fit(DISTANCES)


def detector(method, **given):
    return lambda: starfold.OutlierDetector(method, method_params=given, random_state=0).fit(X)


def mixture(kind, covariance_type, **settings):
    return lambda: kind(
        n_components=2, covariance_type=covariance_type, random_state=0, **settings
    ).fit(X)


NEW = {
    "pipeline": lambda: make_pipeline(
        starfold.ColumnScaler(), "passthrough", starfold.KMeans(2, random_state=0)
    ).fit(Table(X, names=["a", "b", "c"], units=["pc", "", "mag"])),
    "unfitted": lambda: make_pipeline(
        starfold.DBSCAN(eps=2 * u.pc, p=np.inf),
        starfold.AgglomerativeClustering(connectivity=csr_array(np.eye(3, k=1))),
    ),
    "random_state": lambda: starfold.MiniBatchKMeans(
        2, compute_labels=False, random_state=np.random.RandomState(0)
    ).fit(X),
    "generator": lambda: starfold.GaussianMixture(
        background=True, random_state=np.random.Generator(np.random.Philox(0))
    ).fit(X),
    "tied_mixture": mixture(
        starfold.BayesianGaussianMixture,
        "tied",
        weight_concentration_prior_type="dirichlet_distribution",
    ),
    "diagonal_mixture": mixture(starfold.ExtremeDeconvolution, "diag"),
    "spherical_mixture": mixture(starfold.GaussianMixture, "spherical"),
    "periodic_hdbscan": lambda: starfold.HDBSCAN(boxsize=3, store_centers="both").fit(
        X.astype(np.float32)
    ),
    "cosine_classical_mds": lambda: starfold.ClassicalMDS(metric="cosine").fit(X),
    "ordinal_mds": lambda: starfold.MDS(metric_mds=False, random_state=0).fit(X[:12]),
    "oblique_forest": lambda: starfold.IsolationForest(
        n_estimators=3, oblique=2, random_state=0
    ).fit(X, sample_weight=np.arange(40.0)),
    "streamed_autoencoder": lambda: starfold.Autoencoder(**SMALL, random_state=0).partial_fit(X),
    "sparse_neighbors": lambda: starfold.NearestNeighbors(n_neighbors=2, metric="precomputed").fit(
        csr_array(DISTANCES)
    ),
    "precomputed_kernel": lambda: starfold.KernelPCA(2, kernel="precomputed").fit(
        np.exp(-(DISTANCES**2))
    ),
    "precomputed_dbscan": precomputed(starfold.DBSCAN, 1, min_samples=2),
    "precomputed_hdbscan": precomputed(starfold.HDBSCAN, 2),
    "precomputed_agglomerative": precomputed(starfold.AgglomerativeClustering, linkage="average"),
    "precomputed_local_outlier_factor": precomputed(starfold.LocalOutlierFactor, 3, novelty=True),
    "precomputed_classical_mds": precomputed(starfold.ClassicalMDS),
    "precomputed_mds": precomputed(starfold.MDS),
    "precomputed_isomap": precomputed(starfold.Isomap, n_neighbors=6),
    "precomputed_tsne": precomputed(starfold.TSNE, perplexity=3, init="random", random_state=0),
    "precomputed_umap": precomputed(starfold.UMAP, n_neighbors=4, random_state=0),
    "forest_detector": detector("forest", n_estimators=3),
    **{f"{name}_detector": detector(name) for name in ("lof", "gmm", "dbscan", "hdbscan", "som")},
    "pca_detector": detector("pca", n_components=1),
    "autoencoder_detector": detector("autoencoder", **SMALL),
    "column_preparation": lambda: starfold.prepare(STARS, "ra,dec,G", errors="auto").preparation,
    "pixel_recipe": lambda: starfold.embed_catalog(SPECTRA, "flux", normalize="median").recipe,
    "embedded_recipe": lambda: (
        starfold.cluster_catalog(
            STARS, "ra,dec,G", method="kmeans", n_clusters=2, embed="pca"
        ).recipe
    ),
}


def rounded(values):
    return [float(f"{value:.6g}") for value in np.ravel(np.asarray(values, float))]


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    for name in NEW.keys() - MODELS.keys():
        MODELS[name] = FOLDER / f"format1_{name}.npz"
        starfold.save(NEW[name](), MODELS[name])
    known = json.loads(PREDICTIONS.read_text()) if PREDICTIONS.exists() else {}
    for name in MODELS.keys() - known.keys():
        results = predictions(starfold.load(MODELS[name]))
        known[name] = {method: rounded(values) for method, values in results.items()}
    lines = (f"{json.dumps(name)}: {json.dumps(known[name])}" for name in sorted(known))
    PREDICTIONS.write_text("{\n" + ",\n".join(lines) + "\n}\n")
