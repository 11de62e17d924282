"""One self-contained HTML page: the scores, and a sample of traces drawn on their photos."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from html import escape
from pathlib import Path
from typing import Any

from nscl_nl.drawing import drawn, inline_jpeg, jpeg
from nscl_nl.explanation import Found, Opinion, Step
from nscl_nl.notebook import step_list
from nscl_nl.vqa_files import Question

HEAD = '<!doctype html><html lang="en"><meta charset="utf-8"><title>nscl eval</title>'
PICTURE_PIXELS = 380
SHOWN_FROM = 0.005  # A smaller probability would print as 0.00.
STYLE = """body{font:15px/1.45 system-ui;margin:2rem auto;max-width:60rem;padding:0 1rem;color:#14181f}
article{display:flex;flex-wrap:wrap;gap:1rem;border-top:1px solid #ddd;padding:1rem 0}article div{flex:1 1 20rem}
img{align-self:start;max-width:100%}h2{font-size:1.05rem;margin:0}code{font-size:12px;overflow-wrap:anywhere}
pre{overflow-x:auto}th{text-align:left;padding-right:1rem}td{overflow-wrap:anywhere}small{color:#566}
.right{color:#16794c}.wrong{color:#b42318}"""


def _step(logged: dict[str, Any]) -> Step:
    objects, opinions = (Found(**each) for each in logged["objects"]), (Opinion(**each) for each in logged["opinions"])
    return replace(Step(**logged), objects=(*objects,), opinions=(*opinions,))


def _choices(question: Question, scores: Mapping[str, float]) -> str:
    """The likeliest first. An open-ended question has none."""
    ordered = sorted(question.choices, key=lambda choice: -scores.get(choice, 0))
    shown = [choice + (f" ({scores[choice]:.2f})" if scores.get(choice, 0) >= SHOWN_FROM else "") for choice in ordered]
    return f"<p><small>Choices: {escape(', '.join(shown))}</small></p>" if shown else ""


def _article(question: Question, line: dict[str, Any]) -> str:
    steps = [*map(_step, line["trace"])]
    objects = {tuple(found.box): found for step in steps for found in step.objects}
    picture = inline_jpeg(jpeg(drawn(question.photo, PICTURE_PIXELS, list(objects.values()))))
    verdict = "" if question.answer is None else "right" if question.is_answered_by(line["answer"]) else "wrong"
    truth = f"; the right answer is {escape(question.answer or '')}" if verdict == "wrong" else ""
    return (
        f'<article><img alt="" src="{picture}"><div><h2>{escape(question.text)}</h2>'
        f'<p class="{verdict}"><b>{escape(line["answer"])}</b> '
        f"({line['confidence']:.2f}, by the {line['answered_by']}){truth}</p>{_choices(question, line['scores'])}"
        f"<code>{escape(line['program'])}</code>{step_list(steps)}"
        f"<small>Question {question.id}, on {escape(question.photo.name)}</small></div></article>"
    )


def is_report(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(len(HEAD)) == HEAD.encode()


def html_report(
    about: Mapping[str, str], summary: Sequence[str], caption: str, sample: Sequence[tuple[Question, dict[str, Any]]]
) -> bytes:
    """`about` names the model, the data and the options. `caption` says how the sample was chosen."""
    head = f"{HEAD}<style>{STYLE}</style>"
    rows = "".join(f"<tr><th>{escape(name)}<td>{escape(value)}" for name, value in about.items())
    scores = escape("\n".join(summary))
    body = f"<h1>Evaluation</h1><table>{rows}</table><pre>{scores}</pre><p>{escape(caption)}</p>"
    return (head + body + "".join(_article(*item) for item in sample)).encode(errors="replace")
