"""The docs' examples do what the docs say."""

import re
import shlex
import shutil
from pathlib import Path

import pytest
from sample_questions import write_questions

from nscl_nl.parsers.english.readings import read_search
from nscl_nl.parsers.language.program_text import read_program
from nscl_nl.parsers.language.wording import in_words
from nscl_nl.ui.arguments import build_parser
from nscl_nl.ui.cli import main

ROOT = Path(__file__).parent.parent
PAGES = {page.stem: page.read_text() for page in (ROOT / "README.md", *(ROOT / "docs").glob("*.md"))}


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", PAGES[page], re.DOTALL)


SEARCHES = re.findall(r"\| `(.+?)` \| (.+?) \|", PAGES["queries"].split("\n## ")[1])


@pytest.mark.parametrize(("text", "reading"), SEARCHES)
def test_searches_read_as_listed(text, reading):
    assert in_words(read_search(text)[0].program) == reading


def test_programs_are_valid():
    for line in blocks("queries", "text")[0].splitlines():
        assert str(read_program(line)) == line


def commands(*pages):
    lines = "".join(block for page in pages for block in blocks(page, "sh")).replace("\\\n", "").splitlines()
    return [words[1:] for line in lines if (words := shlex.split(line, comments=True)) and words[0].endswith("nscl")]


def test_commands_are_valid():
    assert commands(*PAGES)
    assert all(build_parser().parse_args(words).run for words in commands(*PAGES))


def test_commands_run(photos, tmp_path, monkeypatch, capsys):
    """All but the app, which has its own test, and those that need the training data."""
    write_questions(photos, tmp_path)
    (tmp_path / "regionValList.txt").write_text("COCO_val2014_000000000001_2.jpg 0\n")
    (tmp_path / "regionValQuestionList.txt").write_text("Is there a cup?\n")
    shutil.copytree(photos, tmp_path / "Pictures")
    shutil.copy(photos / "camera.png", tmp_path / "photo.jpg")
    for number in range(1, 6):
        shutil.copy(photos / "chelsea.png", tmp_path / f"rex{number}.jpg")
    monkeypatch.chdir(tmp_path)
    runnable = [words for words in commands("README", "training") if words != ["ui"] and "DATA/" not in " ".join(words)]
    assert [main([word.removeprefix("~/") for word in words]) for words in runnable] == [0] * 7
    printed = capsys.readouterr().out
    for expected in ("6 indexed", "Learned Rex", "Wrote mine.safetensors", "no bus found", "Exact match, overall"):
        assert expected in printed


def test_the_python_examples_run(photos, tmp_path, monkeypatch, capsys):
    shutil.copytree(photos, tmp_path / "photos")
    monkeypatch.chdir(tmp_path)
    for example in blocks("python", "python"):
        exec(example, {})
    first, second, third = capsys.readouterr().out.splitlines()
    assert re.fullmatch(r"coffee.png 0\.\d+ \['spoon', 'cup'\]", first)
    assert second == "1 program"
    assert re.fullmatch(r"\['\w.*'\] \(768,\) 1 \(6, 2\)", third)
