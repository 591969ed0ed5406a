"""The manual's examples run, its links lead somewhere, and its lists are complete."""

import doctest
import inspect
import re
import shlex
import shutil
import socket
import sys
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import perceptron_lab as lab
from perceptron_lab.cli.main import COMMANDS

ROOT = Path(__file__).parents[1]
PAGES = {
    path.relative_to(ROOT).as_posix(): path.read_text("utf-8")
    for path in sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])
}
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```$", re.M | re.S)
SCHEDULER = re.compile(r'(?<=--scheduler )\S+|(?<=Client\(")[^"]+')
XOR = [[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0]


def examples(text):
    """Each plain Python block, and each command with the output shown. doctest runs the rest."""
    for language, block in BLOCK.findall(text):
        if language == "python" and not block.startswith(">>>"):
            yield language, block, ""
        elif language == "console":
            for command, shown in re.findall(
                r"^\$ perceptron (.*)\n((?:(?!\$ ).*\n)*)", block, re.M
            ):
                yield language, command, shown


def table(label="label"):
    X = np.random.default_rng(0).normal(size=(60, 3)).round(2)
    return pl.DataFrame(X, ["a", "b", "c"]).with_columns((pl.col("a") > 0).cast(int).alias(label))


def write_example_files(perceptron):
    """Small stand-ins for the files that the pages name."""
    shutil.copytree(ROOT / "examples", "examples")
    for folder in ("docs/images", "clicks", "new", "events"):
        Path(folder).mkdir(parents=True)
    for name in ("big.csv", "data.csv", "sonar.csv"):
        table().write_csv(name)
    table().write_parquet("events/1.parquet")
    table("clicked").write_csv("clicks/1.csv")
    table().drop("label").with_row_index("id").write_csv("new/1.csv.gz", compression="gzip")

    kinds = np.arange(30) % 3
    sizes = np.random.default_rng(0).normal(kinds + 9, size=(5, 30)).round(1)
    names = ["bill_length_mm", "bill_depth_mm", "flipper_length_mm", "body_mass_g", "year"]
    penguins = pl.DataFrame(dict(zip(names, sizes, strict=True))).with_columns(
        island=np.array(["Torgersen", "Dream", "Biscoe"])[kinds],
        sex=np.array(["male", "female"] * 15),
        species=np.array(["Adelie", "Chinstrap", "Gentoo"])[kinds],
    )
    penguins.write_csv("penguins.csv")
    penguins.drop("species").with_row_index("id").write_csv("new.csv")

    # The students hand in the key, which the readers know by its content under any name.
    for exercise, name in [
        ("or --convention B", "student.csv"),
        ("--seed 5 --updates 4 --ties", "student.xlsx"),
    ]:
        perceptron("quiz", *exercise.split(), "--key", "answers.csv")
        Path("answers.csv").rename(name)
    Path("roster.csv").write_text("name,id\nStudent A,1001\nStudent B,1002\n")
    Path("returns").mkdir()


@pytest.fixture
def unattended(monkeypatch):
    """`play` does all but wait for visitors, and on a free port of loopback."""
    listen = socket.create_server
    monkeypatch.setattr("socket.create_server", lambda *_, **__: listen(("127.0.0.1", 0)))
    monkeypatch.setattr("webbrowser.open", lambda _: True)
    monkeypatch.setattr("uvicorn.Server.run", lambda _, sockets: sockets[0].close())


@pytest.fixture
def scheduler():
    """The address of a cluster in this process, in place of the one that a page names."""
    distributed = pytest.importorskip("distributed")
    with distributed.LocalCluster(
        n_workers=1,
        processes=False,
        protocol="tcp",
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
    ) as cluster:
        yield cluster.scheduler_address


def run_command(perceptron, command, shown):
    command, _, destination = command.partition(" > ")
    refused = shown.startswith("error:")
    printed = perceptron(*shlex.split(command, comments=True), status=2 if refused else 0)
    if destination:
        Path(destination.split()[0]).write_text(printed, "utf-8")
    if shown:
        printed = perceptron.err if refused else printed
        loosely = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
        assert doctest.OutputChecker().check_output(shown, printed, loosely), printed


@pytest.mark.usefixtures("unattended")
@pytest.mark.parametrize("page", [page for page, text in PAGES.items() if any(examples(text))])
def test_the_examples_run(page, perceptron, monkeypatch, request):
    text, names = PAGES[page].replace('"/shared/', '"'), {}
    write_example_files(perceptron)
    monkeypatch.syspath_prepend(Path.cwd())
    try:
        for language, example, shown in examples(text):
            example = SCHEDULER.sub(lambda _: request.getfixturevalue("scheduler"), example)
            if language == "python":
                exec(compile(example, page, "exec"), names)
            else:
                run_command(perceptron, example, shown)
    finally:
        sys.modules.pop("classifier", None)
        if "client" in names:
            names["client"].close()


def test_an_example_with_the_wrong_output_fails(perceptron):
    [(_, command, shown)] = examples("```console\n$ perceptron prove xor\nSeparable...\n```")
    with pytest.raises(AssertionError, match="Not separable"):
        run_command(perceptron, command, shown)


def links(page):
    prose = re.sub(r"`[^`\n]*`", "", BLOCK.sub("", PAGES[page]))
    targets = re.findall(r'(?:\]\(|src=")([^)"]+)', prose)
    return [target.partition("#")[::2] for target in targets if "://" not in target]


def anchors(text):
    headings = re.findall(r"^#+ (.*)", BLOCK.sub("", text), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_somewhere(page):
    for name, anchor in links(page):
        target = (ROOT / page).parent / name if name else ROOT / page
        assert target.exists()
        assert not anchor or anchor in anchors(target.read_text("utf-8")), target


def test_the_readme_leads_to_every_page():
    assert set(PAGES) - {name for name, _ in links("README.md")} == {"README.md"}


def rows(page):
    lines = [line for line in PAGES[page].splitlines() if line.startswith("| ")]
    return [[cell.strip() for cell in line.strip("|").split("|")] for line in lines]


def spans(cell):
    return re.findall(r"`([^`]+)`", cell)


def test_the_commands_page_has_every_command_and_only_real_options(perceptron):
    taken = {name: re.findall(r"-[\w-]+", perceptron(name, "--help")) for name in COMMANDS}
    listed = []
    for first, second, *rest in rows("docs/commands.md"):
        if first.startswith("[`"):
            listed.append(name := spans(first)[0].split()[0])
            assert set(spans(*rest)) <= set(taken[name]), name
        elif first.startswith("`-"):
            having = [name for name in COMMANDS if set(spans(first)) <= set(taken[name])]
            assert sorted(second.split(", ")) == sorted(having), first
    assert sorted(listed) == sorted(COMMANDS)


def test_the_api_page_has_every_public_name_and_only_real_parameters():
    listed = dict(re.findall(r"`lab\.(\w+)\(?([^`)]*)", PAGES["docs/api.md"]))
    assert set(listed) == {*lab.__all__, "Playground", "plot"}
    for name, parameters in listed.items():
        if parameters:
            real = inspect.signature(getattr(lab, name)).parameters
            assert set(parameters.split(", ")) <= set(real), name


def test_the_api_page_lists_only_real_members(tmp_path):
    made = {
        "Perceptron": lab.Perceptron(max_iter=1, stop="never").fit(*XOR),
        "KernelPerceptron": lab.KernelPerceptron().fit(*XOR),
        "MLP": lab.MLP().fit(*XOR),
        "train": lab.train("xor"),
        "synthesize": lab.synthesize("0110"),
        "Network": lab.Network.named("xor-gates"),
    } | {
        name: getattr(lab, name)(*XOR) for name in ("trace", "separability", "solve", "separation")
    }
    made["assign"] = lab.assign(["A"], "a long secret", tmp_path / "hw")[0]
    made["grade"] = lab.grade(tmp_path / "hw", tmp_path / "hw/sheets/csv")
    for first, *rest in rows("docs/api.md"):
        if first.startswith("[`lab.plot"):
            assert sorted(spans(*rest)) == sorted(lab.plot.__all__)
        elif first.startswith("[`lab.") and len(rest) == 2:
            name = re.search(r"lab\.(\w+)", first)[1]
            assert set(spans(rest[1])) <= set(dir(made.get(name, getattr(lab, name)))), name
