import numpy as np
import pytest
from astropy.table import MaskedColumn, Table

from starfold import plot


def labelled(n=300, **columns):
    rng = np.random.default_rng(0)
    table = Table({name: rng.normal(5, 1, n) for name in ("ra", "dec", "plx", "pmra", "pmdec")})
    table.update(columns)
    table["cluster"] = MaskedColumn(np.arange(n) % 3 - 1, mask=np.arange(n) < 3)
    return table


def legend(figure):
    return [text.get_text() for text in figure.legends[0].get_texts()]


def test_astrometry_gets_three_panels_with_every_labelled_row():
    table = labelled()
    figure = plot.cluster_panels(table, names={1: "Hyades"})
    assert [ax.get_title() for ax in figure.axes] == ["Sky", "Proper motion", "Parallax"]
    assert legend(figure) == ["cluster 0 (99)", "1: Hyades (99)", "field (99)"]
    assert figure.axes[0].xaxis_inverted()
    np.testing.assert_array_equal(figure.axes[1].lines[-1].get_xdata(), table["pmra"][5::3])


def test_a_field_across_ra_zero_is_drawn_in_one_piece():
    ax = plot.cluster_panels(labelled(ra=np.linspace(-2, 2, 300) % 360)).axes[0]
    assert np.ptp(ax.get_xlim()) < 5
    assert ax.xaxis.get_major_formatter()(-1) == "359"


def test_a_polar_field_is_drawn_as_offsets():
    table = labelled(ra=np.linspace(0, 360, 300), dec=np.full(300, 89.0))
    ax = plot.cluster_panels(table).axes[0]
    np.testing.assert_allclose(np.hypot(*ax.lines[0].get_data()), 1, atol=0.03)


def test_other_columns_are_paired_and_their_names_stay_text(tmp_path):
    names = [r"$\nonsense{$", "b", "$c^$"]
    table = labelled(**dict.fromkeys(names, np.arange(300.0)))
    figure = plot.cluster_panels(table, names, names={0: "$_$"})
    assert [ax.get_xlabel() for ax in figure.axes] == names[::2]
    plot.save(figure, tmp_path / "figure.PNG")
    assert (tmp_path / "figure.PNG").read_bytes().startswith(b"\x89PNG")
    with pytest.raises(FileExistsError):
        plot.save(figure, tmp_path / "figure.PNG")


def test_many_rows_and_clusters_stay_legible():
    table = labelled(100_000)
    table["cluster"] = np.maximum(np.arange(100_000) % 200 - 160, -1)
    figure = plot.cluster_panels(table, "pmra,pmdec")
    assert legend(figure)[12:] == ["field (80,000)", "28 smaller (14,000)"]
    lines = figure.axes[0].lines
    assert len(lines[0].get_xdata()) == 30_000
    assert len({(line.get_color(), line.get_marker()) for line in lines}) == 14
