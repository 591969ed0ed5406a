"""Each test reads the picture back: its pixels, its lines or its words."""

import matplotlib
import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot
from matplotlib.colors import to_hex
from matplotlib.text import Text
from PIL import Image
from scipy.sparse import random_array
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import perceptron_lab as lab
from perceptron_lab.figures import animation, style
from perceptron_lab.figures.regions import classes_on_grid

GATE = np.array([[0, 0], [0, 1], [1, 0], [1, 1]])
OR, XOR = [0, 1, 1, 1], [0, 1, 1, 0]
CLOUD = np.random.default_rng(0).normal(size=(60, 5))


def words(ax):
    return " ".join(" ".join(text.get_text() for text in ax.findobj(Text)).split())


def drawn(ax, label):
    [found] = [part for part in ax.collections if part.get_label() == label]
    return found


def places(ax, label):
    return np.asarray(drawn(ax, label).get_offsets())


def boundaries(ax):
    return [part for part in [*ax.lines, *ax.collections] if part.get_gid() == "boundary"]


def shaded(ax, *spots):
    """The class whose tint is painted at each spot."""
    ax.figure.canvas.draw()
    pixels = np.asarray(ax.figure.canvas.buffer_rgba())[::-1, :, :3] / 255
    found = [pixels[round(y), round(x)] for x, y in ax.transData.transform(spots)]
    tints = list(map(style.tint, style.class_colours(range(20))))
    return [next(k for k in range(20) if np.allclose(c, tints[k], atol=0.01)) for c in found]


@pytest.mark.parametrize(
    "model",
    [
        lambda: lab.Boundary([1, 1], -0.5),
        lambda: lab.Network([([[1, 1]], [-0.5])], "relu"),
        lambda: lab.trace(GATE, OR),
        lambda: lab.trace(GATE, OR).boundary,  # two rows lie on it
        lambda: lab.Perceptron().fit(GATE, OR),
        lambda: lab.solve(GATE, OR),
        lambda: KNeighborsClassifier(1).fit(GATE, OR),
    ],
)
def test_every_kind_of_model_shades_its_own_regions(model):
    ax = lab.plot.boundary(model(), GATE, OR)
    assert shaded(ax, (-0.2, -0.2), (1.2, 1.2)) == [0, 1]
    assert ax.get_title() == "All 4 right"
    assert to_hex(drawn(ax, "1").get_facecolor()[0]) == "#2166ac"
    assert to_hex(drawn(ax, "0").get_facecolor()[0]) == "#d6452f"


def test_mistakes_are_ringed_and_ties_are_judged_exactly():
    ax = lab.plot.boundary(lab.Boundary([1, 1], -0.5), GATE, XOR)
    assert places(ax, "mistake").tolist() == [[1, 1]]
    tie = lab.plot.boundary(lab.Boundary([1, 1], -0.3), [[0.1, 0.2], [1, 1]], [0, 1])
    assert tie.get_title() == "All 2 right"


def test_the_weight_vector_is_at_right_angles_on_the_page():
    ax = lab.plot.boundary(lab.Boundary([2, 1], -1.2), GATE, OR)
    ax.figure.canvas.draw()
    [arrow] = [text for text in ax.texts if getattr(text, "arrow_patch", None)]
    step = np.subtract(*ax.transData.transform([arrow.xy, arrow.xyann]))
    assert step / np.linalg.norm(step) == pytest.approx(np.array([2, 1]) / 5**0.5)


@pytest.mark.parametrize("unit", [1e-4, 1, 1e9])
def test_padding_is_in_proportion(unit):
    X = CLOUD[:, :2] * unit
    ax = lab.plot.boundary(lab.Boundary([1, 1]), X, X.sum(axis=1) > 0)
    assert 0.6 < np.ptp(X[:, 0]) / np.ptp(ax.get_xlim()) < 0.95


def test_vertical_lines_and_zero_weights():
    [line] = boundaries(lab.plot.boundary(lab.Boundary([2, 0], -1), GATE, [0, 0, 1, 1]))
    assert line.get_xdata().tolist() == [0.5, 0.5]
    ax = lab.plot.boundary(lab.Boundary([0, 0]), GATE, OR)
    assert not boundaries(ax)
    assert "weights are zero" in words(ax)


def test_fourteen_classes_in_a_frame_each_look_different():
    frame = pd.DataFrame(CLOUD[:, :2], columns=["length", "width"])
    y = pd.Series([f"kind {i % 14}" for i in range(60)])
    ax = lab.plot.boundary(LogisticRegression().fit(frame, y), frame, y)
    kinds = [drawn(ax, label) for label in set(y)]
    assert len({to_hex(kind.get_facecolor()[0]) for kind in kinds}) == 14
    assert len({kind.get_paths()[0].vertices.tobytes() for kind in kinds}) == 14
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("length", "width")
    assert len(set(style.class_colours(range(200)))) == 200


def test_dollars_and_underscores_stay_text(tmp_path):
    names, y = ["$\\oops$", "_b"], ["$5 to $\\frac", "_low", "_low", "_low"]
    run = lab.trace(GATE, y, names=names)
    proof = lab.separability(GATE, y, names=names)
    for ax in (lab.plot.boundary(run), lab.plot.history(run), lab.plot.proof(proof)):
        lab.plot.save(ax, tmp_path / "figure.svg")  # as mathematics, these would raise
        assert [text.get_text() for text in ax.get_legend().get_texts()][:2] == y[1::-1]
    lab.plot.save(lab.plot.network(run), tmp_path / "figure.svg")


def test_a_number_line_and_a_plane():
    ax = lab.plot.boundary(lab.Boundary([2], 4), [-3, -1, 0], [0, 1, 1])
    assert boundaries(ax)[0].get_xdata().tolist() == [-2, -2]
    X, y = CLOUD[:, :3], CLOUD[:, :3].sum(axis=1) > 0
    ax = lab.plot.boundary(make_pipeline(StandardScaler(), LogisticRegression()).fit(X, y), X, y)
    assert (ax.name, len(boundaries(ax))) == ("3d", 1)


def test_a_line_is_projected_edge_on_and_a_slice_owns_up():
    line = lab.Boundary([1, -2, 3, 0, 1], 0.5)
    y = [int(line.side(x) > 0) for x in CLOUD]
    ax = lab.plot.boundary(line, CLOUD, y)
    distances = [line.distance(x) for x in CLOUD if line.side(x) > 0]
    assert places(ax, "1")[:, 0] == pytest.approx(distances)
    ax = lab.plot.boundary(KNeighborsClassifier(1).fit(CLOUD, y), CLOUD, y)
    assert "projection of 5 columns" in words(ax)
    assert "of the points" in words(ax)
    assert ax.get_title() == "All 60 right"


def test_large_sparse_data_is_sampled_and_keeps_a_rare_class():
    X, y = random_array((50_000, 50), density=0.1, rng=0), np.arange(50_000) == 777
    ax = lab.plot.boundary(lab.Boundary(np.ones(50), -2), X, y)
    assert "2,000 of 50,000 rows" in words(ax)
    assert (len(places(ax, "True")), len(places(ax, "False"))) == (1, 1999)


def test_regions_stop_where_a_log_has_no_value():
    X, y = np.exp(2 * CLOUD[:, :2]), CLOUD[:, 0] > CLOUD[:, 1]
    model = make_pipeline(lab.Features(["log"]), LogisticRegression()).fit(X, y)
    assert "no prediction" in words(lab.plot.boundary(model, X, y))


def test_history_runs_from_purple_to_yellow():
    ax = lab.plot.history(lab.trace(GATE, OR, w0=[-0.3, 0.4], b0=0.1))
    assert [to_hex(ax.lines[k].get_color()) for k in (0, -1)] == ["#440154", "#fde725"]
    assert "with zero weights" in words(lab.plot.history(lab.trace(GATE, OR)))


def test_from_zero_the_rate_does_not_move_the_line():
    slow, fast = lab.plot.rates(GATE, OR, [0.01, 5], w0=[0, 0])
    assert slow.lines[-1].get_xydata().tolist() == fast.lines[-1].get_xydata().tolist()
    assert "only rescales" in words(slow)


def test_mistakes_of_a_run_and_of_a_model():
    assert [bar.get_height() for bar in lab.plot.mistakes(lab.trace(GATE, OR)).patches] == [
        2,
        2,
        1,
        0,
    ]
    model = make_pipeline(StandardScaler(), lab.Perceptron(stop="never", max_iter=50))
    [line] = lab.plot.mistakes(model.fit(GATE, XOR)).lines
    assert line.get_ydata().tolist() == model[-1].mistakes_.tolist()


def test_a_gif_has_a_frame_for_each_update_or_epoch_up_to_a_cap(tmp_path, monkeypatch):
    def frames(by):
        with Image.open(lab.plot.animate(lab.trace(GATE, OR), tmp_path / "or.gif", by)) as gif:
            assert gif.convert("RGB").getpixel((0, 0)) == (255, 255, 255)
            return gif.n_frames

    assert (frames("update"), frames("epoch")) == (5 + 2, 4 + 2)  # with the start and the verdict
    monkeypatch.setattr(animation, "MAX_FRAMES", 4)
    assert frames("update") == 4


def test_a_region_with_no_width_is_mentioned():
    thin, wide = (lab.Network.named(name) for name in ("xor-gates", "xor-thresholds"))
    assert "too thin to shade holds 2 points" in words(lab.plot.boundary(thin, GATE, XOR))
    assert "too thin" not in words(lab.plot.boundary(wide, GATE, XOR))


def test_the_first_line_seen_is_purple():
    first, *_, last = lab.plot.history(lab.trace(GATE, OR)).lines
    assert [to_hex(line.get_color()) for line in (first, last)] == ["#440154", "#fde725"]


def test_a_grid_asked_only_near_its_edges_is_the_whole_grid():
    asked = []

    def predict(places):
        x, y = places.T
        asked.append(len(x))
        thin_band, speck = abs(y - 0.8 * x - 0.1) < 0.004, np.hypot(x - 0.807, y - 0.102) < 0.005
        return np.where(thin_band | speck, 2, np.hypot(x - 0.3, y - 0.6) < 0.25)

    xs = np.linspace(0, 1, 320)
    found = classes_on_grid(predict, xs, xs, np.array([[0.807, 0.102]]))
    assert sum(asked) < found.size / 3
    assert (found.ravel() == predict(np.stack(np.meshgrid(xs, xs), -1).reshape(-1, 2))).all()


def test_a_proof_shows_where_the_hulls_meet_or_the_margin():
    ax = lab.plot.proof(lab.separability(GATE, XOR))
    assert places(ax, "in both hulls").tolist() == [[0.5, 0.5]]
    ax = lab.plot.proof(lab.separability(GATE, [0, 0, 0, 1]))
    assert "margin of 0.354" in ax.get_title()
    assert [0, 0] not in places(ax, "support").tolist()
    pairs = lab.plot.proof(lab.separability([0, 1, 5, 9], list("aabc"), pairs=True))
    assert [places(ax, "support")[:, 0].tolist() for ax in pairs] == [[1, 5], [1, 9], [5, 9]]


def test_xor_in_hidden_space_and_lifted():
    _, ax = lab.plot.hidden(lab.Network.named("xor-thresholds"), GATE, XOR)
    assert places(ax, "0").tolist() == [[0, 0], [1, 1]]
    assert places(ax, "1").tolist() == [[1, 0], [1, 0]]
    assert "h₁ − h₂ ≥ 0.5" in words(ax)
    flat, solid = lab.plot.lift(GATE, XOR, "x1*x2")
    assert shaded(flat, *(0.2 + 0.6 * GATE)) == XOR
    assert solid.get_zlabel() == "x₁x₂"
    assert "Not separable" in lab.plot.lift(GATE, XOR, "x1^2")[1].get_title()


def test_a_diagram_and_the_activations():
    ax = lab.plot.network(lab.Network.named("xor-thresholds"))
    assert [line.get_color() for line in ax.lines] == [style.POSITIVE] * 5 + [style.NEGATIVE]
    assert "b = −1.5" in words(ax)
    assert "10 of 784" in words(lab.plot.network(lab.Boundary(np.ones(784))))
    slopes = [np.nanmax(ax.lines[1].get_ydata()) for ax in lab.plot.activations()]
    assert slopes == [0, 0.25]


def test_given_axes_are_used_and_settings_are_left_alone():
    before, (_, axes) = dict(matplotlib.rcParams), pyplot.subplots(1, 3)
    assert lab.plot.boundary(lab.trace(GATE, OR), ax=axes[0]) is axes[0]
    assert list(lab.plot.lift(GATE, XOR, "x1*x2", ax=axes[1:])) == list(axes[1:])
    assert len(pyplot.get_fignums()) == 1
    assert dict(matplotlib.rcParams) == before


@pytest.mark.parametrize(
    ("figure", "message"),
    [
        (lambda: lab.plot.boundary(lab.Perceptron(), GATE, OR), "fitted"),
        (lambda: lab.plot.boundary(lab.Boundary([1]), GATE, OR), "takes 1 column"),
        (lambda: lab.plot.boundary(lab.Boundary([1]), [0, np.nan], [0, 1]), "row 1"),
        (lambda: lab.plot.boundary(lab.trace(GATE, OR), GATE, [0, 1, 1, 7]), "holds 7"),
        (lambda: lab.plot.history(lab.trace(GATE, [0, 1, 2, 2])), "no single boundary"),
        (lambda: lab.plot.hidden(lab.Boundary([1, 1]), GATE, OR), "no hidden layer"),
        (lambda: lab.plot.lift(GATE, XOR, "log(x1)"), "Row 0"),
    ],
)
def test_bad_input_is_named_and_leaves_no_empty_figure(figure, message):
    with pytest.raises(lab.InputError, match=message):
        figure()
    assert not pyplot.get_fignums()
