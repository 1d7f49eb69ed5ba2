import re
import shutil
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]


def test_the_python_example_runs(small_map, tmp_path, monkeypatch, capsys):
    shutil.copy(small_map.path, tmp_path / "filter.map")
    monkeypatch.chdir(tmp_path)
    exec(re.search(r"```python\n(.*?)```", (ROOT / "docs/command-line.md").read_text("utf-8"), re.DOTALL)[1], {})
    assert [line.split()[:2] for line in capsys.readouterr().out.splitlines()[1:]] == [["1", "PE"], ["2", "PP"]]


@pytest.mark.parametrize("page", [ROOT / "README.md", *ROOT.glob("docs/*.md")], ids=lambda page: page.name)
def test_every_link_within_the_project_leads_somewhere(page):
    links = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text("utf-8"))
    assert [link for link in links if not (page.parent / link).exists()] == []
