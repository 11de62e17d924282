"""`train` and `eval`, on VQA files written here about the sample photos."""

import copy
import json
from dataclasses import replace

import pytest
import torch
from safetensors.torch import load_file
from sample_questions import NOUNS, write_questions

from nscl_nl.concept_file import ConceptFile, read_halves, save_search_half
from nscl_nl.evaluation import runner
from nscl_nl.evaluation.accuracy import Share, calibration_error, vqa_accuracy
from nscl_nl.index import Library, UserError
from nscl_nl.learning import curriculum, mixing, step_weights
from nscl_nl.learning.glove import read_glove
from nscl_nl.learning.prior_text import read_prior_text
from nscl_nl.learning.training import Plan, train_concepts
from nscl_nl.ui.cli import main
from nscl_nl.vqa_files import narrow_to_vqs, read_vqa


@pytest.fixture
def files(photos, tmp_path):
    return write_questions(photos, tmp_path)


@pytest.mark.parametrize(("agreeing", "expected"), [(0, 0), (1, 0.3), (2, 0.6), (3, 0.9), (4, 1), (10, 1)])
def test_official_accuracy(agreeing, expected):
    assert vqa_accuracy("red", ["red"] * agreeing + ["blue"] * (10 - agreeing)) == pytest.approx(expected)


def test_an_interval_has_no_negative_zero():
    assert "-" not in "".join(str(Share.of([0] * count)) for count in range(1, 100))


def test_answers_are_normalised_only_when_people_differ():
    assert vqa_accuracy("two", ["2"] * 9 + ["3"]) == 1
    assert vqa_accuracy("two", ["2"] * 10) == 0


def test_eval_writes_results_and_resumes(files, tmp_path, monkeypatch):
    questions, out = read_vqa(*files), tmp_path / "out" / "results.json"
    summary = runner.run_evaluation(questions, ConceptFile(), None, out, symbolic=True)
    assert (summary.accuracy["overall"].percent, summary.vqa_accuracy["yes/no"].percent) == (100, 60)
    assert json.loads(out.read_text()) == [{"question_id": q.id, "answer": q.answer} for q in questions]
    assert out.with_suffix(".report.html").read_text().count("<img") == len(questions)
    assert "&lt;b&gt;red" in out.with_suffix(".report.html").read_text()

    log = out.with_suffix(".questions.jsonl")
    log.write_bytes(log.read_bytes()[:-30])  # killed in the middle of the last line
    asked, line = [], runner._line
    monkeypatch.setattr(runner, "_line", lambda *arguments: asked.append(arguments) or line(*arguments))
    unanswered = [replace(q, answer=None, choices=q.choices[::-1]) for q in questions]
    assert runner.run_evaluation(unanswered, ConceptFile(), None, out, symbolic=True).accuracy == {}
    assert len(asked) == 1
    assert [result["answer"] for result in json.loads(out.read_text())] == [q.answer for q in questions]


def test_eval_takes_open_ended_files_and_narrows_the_official_ones(files, tmp_path, capsys):
    asked = json.loads(files[0].read_text("utf-8-sig"))["questions"]
    bare = [{name: value for name, value in each.items() if name != "multiple_choices"} for each in asked]
    files[0].write_text(json.dumps({"task_type": "Open-Ended", "questions": bare}))
    notes = json.loads(files[1].read_text())
    notes["annotations"][1]["multiple_choice_answer"] = "<i>perhaps"
    files[1].write_text(json.dumps(notes))
    next(files[2].glob("*4.jpg")).unlink()  # No question within the limit needs it.
    out = tmp_path / "out.json"
    options = ["--questions", files[0], "--annotations", files[1], "--images", files[2], "--results", out]
    assert main(["eval", *map(str, options), "--symbolic", "--limit", "4", "--wrong", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["accuracy"]["overall"]["percent"] == 75
    assert [result["answer"] for result in json.loads(out.read_text())] == ["yes", "no", "no", "no"]
    narrowed = json.loads(out.with_suffix(".subset-questions.json").read_text())
    assert (narrowed["task_type"], narrowed["questions"]) == ("Open-Ended", bare[:4])
    assert (
        json.loads(out.with_suffix(".subset-annotations.json").read_text())["annotations"] == notes["annotations"][:4]
    )
    report = out.with_suffix(".report.html").read_text()
    assert report.count("<img") == 1
    assert all(text in report for text in ("&lt;i&gt;perhaps", "--limit 4", "q.json", ConceptFile().fingerprint))


def test_calibration_error():
    assert calibration_error([0.75] * 4, [True, True, True, False]) == 0
    assert calibration_error([1, 1, 0.25, 0.25], [True, False, True, False]) == pytest.approx(0.375)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("out.json", '{"questions": []}'),
        ("out.json", '[{"question_id": 1, "question": "Why?"}]'),
        ("out.questions.jsonl", '{"question_id": 1, "question": "Why?"}'),
        ("out.report.html", "<!doctype html>My own report"),
    ],
)
def test_eval_overwrites_no_file_of_the_users(name, content, files, tmp_path):
    (tmp_path / name).write_text(content)
    with pytest.raises(UserError, match=f"{name} exists and is not"):
        runner.run_evaluation(read_vqa(*files), ConceptFile(), None, tmp_path / "out.json", symbolic=True)
    assert (tmp_path / name).read_text() == content


def test_eval_leaves_only_its_three_files(files, tmp_path):
    (folder := tmp_path / "results").mkdir()
    (folder / "out.questions.partial").write_text("mine")
    runner.run_evaluation(read_vqa(*files)[:1], ConceptFile(), None, folder / "out.json", symbolic=True)
    assert (folder / "out.questions.partial").read_text() == "mine"
    assert len(list(folder.iterdir())) == 4


@pytest.mark.parametrize("name", ["out", "out.checkpoint"])
def test_training_overwrites_no_file_of_the_users(name, files, tmp_path):
    (tmp_path / name).write_bytes(files[0].read_bytes())
    with pytest.raises(UserError, match=f"{name} exists and is not"):
        train_concepts(read_vqa(*files), Plan(), ConceptFile(), tmp_path / "out")
    assert (tmp_path / name).read_bytes() == files[0].read_bytes()


def test_training_answers_writes_only_what_it_learned(files, tmp_path, monkeypatch):
    for module in (mixing, step_weights):  # What the weights become does not matter here.
        monkeypatch.setattr(module, "minimise", lambda *_, **__: None)
    questions, plan, shipped = read_vqa(*files), Plan(glove="random"), ConceptFile()
    train_concepts(questions, plan, shipped, tmp_path / "out")
    assert read_halves(tmp_path / "out")[0] is None
    assert ConceptFile(tmp_path / "out").search_fingerprint == shipped.search_fingerprint

    own = copy.deepcopy(shipped.grounded)
    own.space.means.neg_()
    save_search_half(tmp_path / "search", shipped.search.header, own)
    with pytest.raises(UserError, match="holds search weights"):
        train_concepts(questions, plan, shipped, tmp_path / "search")
    train_concepts(questions, plan, ConceptFile(tmp_path / "search"), tmp_path / "out")
    trained = ConceptFile(tmp_path / "out")
    assert trained.search_fingerprint == ConceptFile(tmp_path / "search").search_fingerprint
    torch.testing.assert_close(trained.model.answering.whitening.means, own.space.means)


def test_prior_text_as_a_spreadsheet_saves_it(tmp_path):
    lines = ["Question\tAnswer", '"What does ""XING"" mean?"\t"Crossing"\t', "\t", '"Stop" is in what colour?\tWhite']
    (tmp_path / "p.tsv").write_text("\r\n".join(lines))
    expected = [('What does "XING" mean?', "crossing"), ('"Stop" is in what colour?', "white")]
    assert read_prior_text(tmp_path / "p.tsv") == expected


@pytest.mark.parametrize(
    ("line", "message"),
    [("How many?\t2\t17", "3 columns"), ("How many?,2", "a tab"), ("2\tHow many?", "swap"), ('How many?\t""', "a tab")],
)
def test_prior_text_refuses_other_columns(line, message, tmp_path):
    (tmp_path / "p.tsv").write_text(f"Is it red?\tyes\n{line}\n")
    with pytest.raises(UserError, match=f"line 2: .*{message}"):
        read_prior_text(tmp_path / "p.tsv")


def test_the_vqs_lists_narrow_the_questions(files, tmp_path):
    (tmp_path / "list.txt").write_text("val/COCO_val2014_000000000001_2.jpg 0\n")
    (tmp_path / "asked.txt").write_text("is there a cup ?\n")
    (kept,) = read_vqa(*files, narrow_to_vqs(tmp_path / "asked.txt", tmp_path / "list.txt"))
    assert (kept.text, kept.answer) == ("Is there a cup?", "yes")


def test_bad_files_are_named(files):
    with pytest.raises(UserError, match=r"a\.json is not a VQA questions file"):
        read_vqa(files[1], None, files[2])
    next(files[2].glob("*3.jpg")).unlink()
    with pytest.raises(UserError, match="has id 3"):
        read_vqa(*files)


def test_glove_text(tmp_path):
    (tmp_path / "g.txt").write_text("\ufeffcat 1 2\r\n\r\nat name@x 0 0\r\nat 3 4\r\ndog 5\r\n")
    assert read_glove(tmp_path / "g.txt", {"cat", "at"}) == {"cat": [1, 2], "at": [3, 4]}
    with pytest.raises(UserError, match="line 5"):
        read_glove(tmp_path / "g.txt", {"cat", "dog"})


def test_training_learns_resumes_and_serves_search(files, tmp_path, monkeypatch):
    (tmp_path / "glove.txt").write_text("".join(f"{n} {' '.join(str(int(n == m)) for m in NOUNS)}\n" for n in NOUNS))
    questions, plan = read_vqa(*files) * 4, Plan("glove", glove=str(tmp_path / "glove.txt"), epochs=3)
    curve = train_concepts(questions, plan, ConceptFile(), tmp_path / "whole")
    assert curve[-1].loss < curve[0].loss / 2

    trained, epoch = [], curriculum.train_epoch

    def interrupted_once(*arguments):
        trained.append(arguments[-1])
        if len(trained) == 3:
            raise KeyboardInterrupt
        return epoch(*arguments)

    monkeypatch.setattr(curriculum, "train_epoch", interrupted_once)
    with pytest.raises(KeyboardInterrupt):
        train_concepts(questions, plan, ConceptFile(), tmp_path / "resumed")
    assert train_concepts(questions, plan, ConceptFile(), tmp_path / "resumed") == curve
    assert trained[:4] == ["objects 1", "objects 2", "objects 3", "objects 3"]
    torch.testing.assert_close(load_file(tmp_path / "resumed"), load_file(tmp_path / "whole"))

    library = Library(tmp_path / "library", concepts=tmp_path / "whole")
    library.index(files[2])
    assert library.search("a person", top=1).hits[0].path.stem[-1] in "34"
