"""The main job on real archive files, which are not part of the repository."""

import numpy as np
import pytest

from starfold.cli import main
from starfold.io import read, write
from starfold.io.columns import column_values, select_columns


def test_the_pleiades_are_one_cluster_with_the_published_members(real_data, tmp_path):
    source, output = real_data / "gaia/pleiades_dr3_field.fits", tmp_path / "out.fits"
    assert main(["cluster", str(source), "-o", str(output)]) == 0
    table = read(output)
    assert len(table) == 50_000
    np.testing.assert_array_equal(table["source_id"], read(source)["source_id"])
    assert table["cluster"].mask.sum() == 6967

    members = read(real_data / "gaia/cluster_members_godoyrivera2021.fits")
    probable = members[members["Class"] == "probable-member"]
    published = table["cluster"][np.isin(table["source_id"], probable["GaiaDR2"])]
    assert len(published) == 367
    labels, counts = np.unique(published.compressed(), return_counts=True)
    assert counts.max() >= 365
    assert (table["cluster"] == labels[counts.argmax()]).sum() == pytest.approx(714, rel=0.03)


@pytest.mark.parametrize("ending", ["csv", "ecsv", "fits", "vot"])
@pytest.mark.filterwarnings("ignore::astropy.utils.exceptions.AstropyWarning")
def test_gaia_archive_formats_agree_and_convert(real_data, tmp_path, ending):
    expected = read(real_data / "formats/gaia_archive.csv")[0]
    table = read(real_data / f"formats/gaia_archive.{ending}")
    for name in ("out.fits", "out.vot", "out.ecsv", "out.csv"):
        write(table, tmp_path / name)
        back = read(tmp_path / name)
        assert back[select_columns(back, "source_id")[0]][0] == expected["source_id"]
        for column, values in column_values(back, select_columns(back)).items():
            assert values[0] == pytest.approx(expected[column.lower()])
