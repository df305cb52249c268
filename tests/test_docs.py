import re
import shlex
import shutil
from pathlib import Path

import pytest

from pcadesk.cli import main
from pcadesk.export.run_results import OUTPUTS
from pcadesk.model.examples import EXAMPLES
from pcadesk.model.options import OPTIONS

REPOSITORY_ROOT = Path(__file__).parents[1]
PAGES = [REPOSITORY_ROOT / "README.md", *sorted((REPOSITORY_ROOT / "docs").glob("*.md"))]


def find_code_blocks(language):
    """Return the contents of the fenced code blocks in `language`, from every page."""
    return [block for page in PAGES for block in re.findall(rf"```{language}\n(.*?)```", page.read_text("utf-8"), re.S)]


@pytest.fixture
def example_directory(tmp_path, monkeypatch):
    """Change to a temporary directory that contains the examples."""
    for example in EXAMPLES:
        shutil.copy(example.source.path, tmp_path)
    monkeypatch.chdir(tmp_path)


def test_documented_commands_succeed(example_directory):
    commands = [
        shlex.split(line)[1:]
        for block in find_code_blocks("sh")
        for line in block.replace("\\\n", "").splitlines()
        if re.match("pcadesk (run|apply)", line)
    ]
    assert len(commands) >= 4
    assert [main(command) for command in commands] == [0] * len(commands)


def test_documented_python_code_runs(example_directory, capsys):
    for block in find_code_blocks("python"):
        exec(block, {})
    assert "PC2" in capsys.readouterr().out


def test_every_option_and_output_is_documented():
    page = (REPOSITORY_ROOT / "docs/command-line.md").read_text("utf-8")
    names = [*(option.flag for option in OPTIONS.values()), *OUTPUTS]
    assert [name for name in names if f"`{name}`" not in page] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_relative_links_resolve(page):
    links = re.findall(r"\]\((?!http)(.*?)\)", page.read_text("utf-8"))
    assert [link for link in links if not (page.parent / link).exists()] == []
