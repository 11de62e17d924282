"""The docs' examples do what the docs say."""

import re
import shlex
import shutil
from pathlib import Path

import pytest

from nscl_nl.parsers.program_text import read_program
from nscl_nl.parsers.readings import read_search
from nscl_nl.parsers.wording import in_words
from nscl_nl.ui.cli import build_parser

ROOT = Path(__file__).parent.parent
PAGES = {page.stem: page.read_text() for page in (ROOT / "README.md", *(ROOT / "docs").glob("*.md"))}


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", PAGES[page], re.DOTALL)


SEARCHES = re.findall(r"\| `(.+?)` \| (.+?) \|", PAGES["queries"].split("## Questions")[0])


@pytest.mark.parametrize(("text", "reading"), SEARCHES)
def test_searches_read_as_listed(text, reading):
    assert in_words(read_search(text)[0].program) == reading


def test_programs_are_valid():
    for line in blocks("queries", "text")[0].splitlines():
        assert str(read_program(line)) == line


def test_commands_are_valid():
    lines = "".join(block for page in PAGES for block in blocks(page, "sh")).replace("\\\n", "").splitlines()
    commands = [
        words[1:] for line in lines if (words := shlex.split(line, comments=True)) and words[0].endswith("nscl")
    ]
    assert commands
    assert all(build_parser().parse_args(words).run for words in commands)


def test_the_python_example_runs(photos, tmp_path, monkeypatch, capsys):
    shutil.copytree(photos, tmp_path / "photos")
    monkeypatch.chdir(tmp_path)
    exec(blocks("usage", "python")[0], {})
    assert re.fullmatch(r"coffee.png 0\.\d+ \['spoon', 'cup'\]\n1 program\n", capsys.readouterr().out)
