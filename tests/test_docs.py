import re
import shlex
import shutil
from pathlib import Path

import numpy as np
import pytest
from helpers import map_of, write_table

from mpviewer.analysis.particles.particle import PARTICLE_COLUMNS
from mpviewer.cli.main import COMMANDS, main
from mpviewer.training.adaptation import adapt
from mpviewer.training.fine_tuning import tuning

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "resources/MODEL_CARD.md", *sorted(ROOT.glob("docs/**/*.md"))]


def code_in(page, language):
    """The page's first block of code in that language."""
    return re.search(rf"```{language}\n(.*?)```", (ROOT / page).read_text("utf-8"), re.DOTALL)[1]


def test_the_python_example_runs(small_map, tmp_path, monkeypatch, capsys):
    shutil.copy(small_map.path, tmp_path / "filter.map")
    monkeypatch.chdir(tmp_path)
    exec(code_in("docs/reference/python.md", "python"), {})
    assert [line.split()[:2] for line in capsys.readouterr().out.splitlines()[1:]] == [["1", "PE"], ["2", "PP"]]


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w-]", "", heading.lower().replace(" ", "-")) for heading in headings}


def leads_somewhere(page, link):
    path, _, anchor = link.partition("#")
    target = page.parent / path if path else page
    return target.exists() and (not anchor or anchor in anchors_of(target))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.relative_to(ROOT).as_posix())
def test_every_link_within_the_project_leads_to_a_file_and_its_heading(page):
    links = re.findall(r"\]\((?!https?:)([^)]+)", page.read_text("utf-8"))
    assert [link for link in links if not leads_somewhere(page, link)] == []


def test_every_column_of_the_particles_is_explained():
    page = (ROOT / "docs/reference/results.md").read_text("utf-8")
    assert [column for column in PARTICLE_COLUMNS if f"`{column}`" not in page] == []


@pytest.mark.parametrize("command", COMMANDS)
def test_every_option_of_a_command_is_explained(command, capsys):
    with pytest.raises(SystemExit):
        main([command, "--help"])
    options = set(re.findall(r"^  (--[a-z-]+)", capsys.readouterr().out, re.MULTILINE))
    explained = set(re.findall(r"--[a-z-]+", (ROOT / "docs/reference/command-line.md").read_text("utf-8")))
    assert options and options - explained == set()


def documented_commands():
    """Every line of a code block that runs mpviewer without its window, but for the papers' long runs."""
    command = re.compile(r"^(?:    (?:\.venv/bin/)?)?mpviewer ((?:" + "|".join(COMMANDS) + r") [^>#\n]*)", re.MULTILINE)
    lines = [line for page in PAGES for line in command.findall(page.read_text("utf-8"))]
    return [shlex.split(line) for line in lines if "../shared" not in line]


def test_the_documented_commands_run(small_map, cube, data, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(adapt, "STEPS", 5)
    monkeypatch.setattr(tuning, "EXTENDING_STEPS", 5)
    for folder in ("maps", "exports"):
        Path(folder).mkdir()
    shutil.copy(small_map.path, "filter.map")
    for name, values in (("river", cube), ("blank1", cube[:, 18:28]), ("blank2", cube[:, 20:30])):
        map_of(Path(f"maps/{name}.map"), values)
    spectra = np.concatenate([cube[7, 7:13], cube[21, 35:41]])
    write_table(Path("library.csv"), ["PE"] * 6 + ["PP"] * 6, spectra)
    for name in ("particle.spa", "exports/other.spa"):
        shutil.copy(data / "instruments/omnic_spa/sample1.spa", name)
    Path("sheet.csv").write_text(code_in("docs/reference/sample-sheet.md", "csv"), "utf-8")
    commands = documented_commands()
    assert {command[0] for command in commands} >= set(COMMANDS) - {"view", "demo", "info", "calibrate"}
    for command in commands:
        assert main(command) == 0, f"{command}: {capsys.readouterr().err}"
