import shlex
import subprocess
import sys
from pathlib import Path

import pytest
from matplotlib.figure import Figure

OPENINGS = {".png": b"\x89PNG", ".svg": b"<?xml", ".pdf": b"%PDF", ".gif": b"GIF89a"}


@pytest.mark.parametrize(
    ("command", "words"),
    [
        ("plot boundary xor --line 1,1,-0.5 -o f.svg", "1 of 4 wrong"),
        ("plot boundary xor --model 'a xor b' -o f.svg", "All 4 right"),
        ("plot history or -o f.svg", "Converged: 5 updates"),
        ("plot mistakes or -o f.pdf", ""),
        ("plot rates or --rates 1/3,1 --w0 random -o f.svg", "Rate 1/3"),
        ("plot animate not --by epoch -o f.gif", ""),
        ("plot proof xor -o f.svg", "Not separable"),
        ("plot hidden xor --model xor-gates -o f.svg", "Hidden space: all 4 right"),
        ("plot lift xor --features x1*x2 -o f.svg", "Feature space: all 4 right"),
        ("plot network 0110 -o f.svg", "2–2–1"),
        ("plot activations -o f.PNG", ""),
        ("train xor --features product --plot f.svg", "All 4 right"),
        ("trace not --plot f.gif", ""),
        ("trace xor --plot f.svg", "A cycle"),
        ("prove and --plot f.svg", "margin of 0.354"),
        ("solve xor --plot f.svg", "All 4 right"),
        ("gate xor-thresholds --json --plot f.svg", "b = −1.5"),
    ],
)
def test_every_figure_is_reached(perceptron, command, words):
    *_, name = arguments = shlex.split(command)
    perceptron(*arguments)
    content = Path(name).read_bytes()
    assert content.startswith(OPENINGS[Path(name).suffix.lower()])
    assert words.encode() in content


def test_a_saved_model_reads_its_own_columns(perceptron, file):
    rows = ["1,red,no", "2,blue,no", "8,red,yes", "9,blue,yes"]
    perceptron("train", file("size,colour,label", *rows), "--features", "square", "-o", "m.npz")
    later = file("colour,label,size", "red,No,1", "red,no,9", "red,,5", name="later.csv")
    perceptron("plot", "boundary", later, "--model", "m.npz", "-o", "f.svg")
    assert "1 of 2 wrong" in Path("f.svg").read_text("utf-8")


@pytest.mark.parametrize(
    ("command", "message"),
    [
        *(
            (f"{name} absent.csv --plot f.jpg", ".png or .svg")
            for name in ("train", "trace", "prove", "solve", "gate")
        ),
        ("prove absent.csv --plot nowhere/f.png", "no folder"),
        ("plot proof absent.csv -o nowhere/f.png", "no folder"),
        ("plot animate absent.csv -o f.png", ".gif"),
        ("plot hidden xor -o f.png", "needs --model"),
        ("plot proof xor --rate 2 -o f.png", "does not apply"),
        ("plot boundary xor --model absent.npz -o f.png", "absent.npz"),
    ],
)
def test_refusals_come_before_any_work(perceptron, command, message):
    assert message in perceptron.error(*command.split())
    assert not list(Path().iterdir())


def test_a_failed_drawing_keeps_the_old_file(perceptron, monkeypatch):
    def half_written(_, file, **settings):
        file.write(b"half")
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(Figure, "savefig", half_written)
    Path("f.png").write_bytes(b"\x89PNG old")
    assert "No space" in perceptron.error("plot", "activations", "-o", "f.png")
    assert [path.read_bytes() for path in Path().iterdir()] == [b"\x89PNG old"]


def test_matplotlib_loads_only_for_a_figure():
    script = (
        "import sys; from perceptron_lab.cli.main import main\n"
        "for name in ('train', 'trace', 'prove', 'solve'): assert main([name, 'or']) == 0\n"
        "assert main(['gate', '0110']) == 0 and 'matplotlib' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", script], check=True, capture_output=True)


def test_too_many_classes_are_refused_before_a_model_is_saved(perceptron, file):
    data = file("x,label", *(f"{i},k{i % 201}" for i in range(2010)))
    assert "200 classes" in perceptron.error("solve", data, "-o", "m.model", "--plot", "f.png")
    assert not data.with_name("m.model").exists()
