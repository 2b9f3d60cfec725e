"""The manual's recipe for LSDB, on a HATS catalogue that LSDB itself writes."""

import re
from pathlib import Path

import dask
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

import starfold

pytestmark = pytest.mark.filterwarnings("ignore")  # LSDB's advice, and its own deprecations.

PAGE = Path(__file__).parents[2] / "docs" / "dask.md"


def test_the_recipe(tmp_path, monkeypatch):
    lsdb = pytest.importorskip("lsdb")
    monkeypatch.chdir(tmp_path)
    rng, groups = np.random.default_rng(0), np.arange(1200) % 2
    stars = pd.DataFrame(
        {
            "source_id": 2**60 + np.arange(1200),
            "ra": rng.uniform(0, 180, 1200),
            "dec": rng.uniform(50, 90, 1200),
            "pmra": rng.normal(20 * groups),
            "pmdec": np.where(np.arange(1200) < 7, np.nan, rng.normal(-20 * groups)),
        }
    )
    with dask.config.set(scheduler="sync"):
        small = lsdb.from_dataframe(stars, lowest_order=0, highest_order=1, margin_threshold=None)
        small.write_catalog("gaia", create_thumbnail=False)
        (recipe,) = re.findall(r"```py\n(import lsdb.*?)```", PAGE.read_text("utf-8"), re.DOTALL)
        exec(recipe, names := {})
        found = lsdb.open_catalog("labelled").compute().sort_values("source_id")
    assert names["catalog"].npartitions > 1
    assert_array_equal(found["source_id"], stars["source_id"])
    assert_array_equal(found["cluster"].isna(), stars["pmdec"].isna())
    assert_array_equal(found["cluster"][7:], names["model"].predict(stars[["pmra", "pmdec"]][7:]))
    assert len(set(zip(found["cluster"][7:], groups[7:], strict=True))) == 2
    own = [table["source_id"] for table in starfold.Catalog("gaia")]
    assert_array_equal(np.concatenate(own), names["catalog"].compute()["source_id"])
