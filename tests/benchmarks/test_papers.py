import numpy as np
import pytest
from scipy.interpolate import make_smoothing_spline

from benchmarks.papers import has
from benchmarks.papers.__main__ import main
from benchmarks.papers.fronts import WatchedMOGA
from benchmarks.signals import SIGNALS


def rows_of(text, first):
    """Return the other cells of the printed rows that begin with this cell."""
    rows = [[cell.strip() for cell in line.split("|")[1:-1]] for line in text.splitlines()]
    return [row[1:] for row in rows if row[:1] == [first]]


def test_quick_mode_comes_near_both_papers(tmp_path, capsys):
    main(["--quick", "--output", str(tmp_path)])
    out, err = capsys.readouterr()

    for method in ("GAS", "HAS", "SUREShrink", "MARS", "POLYMARS"):
        ratios = [float(row[2]) for row in rows_of(out, method)]
        assert len(ratios) == 2 or f"skipped {method}, because R" in err
        assert all(0.4 < ratio < (1.5 if method == "GAS" else 2.5) for ratio in ratios)
    for method in ("default", "average"):
        ex3, ex4 = (float(row[1].split()[0]) for row in rows_of(out, method))
        assert ex3 < 0.0009  # the printed errors of MARS
        assert ex4 < 0.0070

    assert 7 <= float(rows_of(out, "unguarded")[0][2]) <= 16
    *_, surface = rows_of(out, "MOGA")
    assert float(surface[3]) == pytest.approx(0.04, rel=0.25)  # 27 units leave only the noise
    assert len(list(tmp_path.glob("quick/*.png"))) == 4


def test_a_method_reruns_alone_and_missing_r_is_a_notice(tmp_path, capsys, monkeypatch):
    monkeypatch.setenv("PATH", "")
    common = ["--quick", "--paper", "pittman", "--output", str(tmp_path), "--only"]
    monkeypatch.setattr("benchmarks.papers.results.Results.save", lambda *_: None)
    main([*common, "HAS"])
    first = capsys.readouterr().out
    main([*common, "MARS"])
    out, err = capsys.readouterr()
    assert len(rows_of(first, "HAS")) == 2
    assert out == first
    assert "running HAS" not in err
    assert "skipped MARS, because R is not installed" in err


def test_has_selects_as_refitting_every_candidate_would():
    x, y = SIGNALS["ex4"].draw(0, rows=40)
    line, kernels = np.vander(x, 2), has.kernel(x, x)

    def rss(chosen):
        return np.linalg.lstsq(np.column_stack([line, kernels[:, chosen]]), y)[1][0]

    chosen = []
    for _ in range(8):
        chosen.append(min(set(range(40)) - set(chosen), key=lambda new: rss([*chosen, new])))
    order, found = has.forward_selection(line, kernels, y, 8)
    assert order == chosen
    assert found == pytest.approx([rss(chosen[:size]) for size in range(9)])


def test_has_with_every_basis_is_the_smoothing_spline():
    x, y = SIGNALS["sine"].draw(0, rows=40)
    inner = x[1:-1]
    fitted = has.penalised(np.vander(x, 2), has.kernel(x, inner), has.kernel(inner, inner), y)
    assert fitted == pytest.approx(make_smoothing_spline(x, y)(x), abs=0.01)


def test_the_count_leaves_out_copies_and_dominated_or_refused_members():
    chromosomes = np.array([[1, 0, 0], [1, 0, 0], [0, 1, 0], [1, 1, 0], [1, 1, 1], [0, 0, 0]])
    errors = np.array([2, 2, 3, 1, 1, np.inf])
    search = WatchedMOGA(latest={"chromosomes": chromosomes, "errors": errors})
    assert search.non_dominated().tolist() == [[1, 0, 0], [1, 1, 0]]
