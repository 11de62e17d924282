"""One self-contained HTML page: the scores, and a sample of traces drawn on their photos."""

import base64
from collections.abc import Sequence
from html import escape
from pathlib import Path
from typing import Any

from nscl_nl.drawing import drawn, jpeg
from nscl_nl.explanation import Found
from nscl_nl.vqa_files import Question

HEAD = '<!doctype html><html lang="en"><meta charset="utf-8"><title>nscl eval</title>'
PICTURE_PIXELS = 380
STYLE = """body{font:15px/1.45 system-ui;margin:2rem auto;max-width:60rem;padding:0 1rem;color:#14181f}
article{display:flex;flex-wrap:wrap;gap:1rem;border-top:1px solid #ddd;padding:1rem 0}article div{flex:1 1 20rem}
img{align-self:start;max-width:100%}h2{font-size:1.05rem;margin:0}code{font-size:12px;overflow-wrap:anywhere}
pre{overflow-x:auto}.right{color:#16794c}.wrong{color:#b42318}"""


def _article(question: Question, line: dict[str, Any]) -> str:
    objects = {tuple(found["box"]): Found(**found) for step in line["trace"] for found in step["objects"]}
    picture = base64.b64encode(jpeg(drawn(question.photo, PICTURE_PIXELS, list(objects.values())))).decode()
    verdict = "" if question.answer is None else "right" if question.is_answered_by(line["answer"]) else "wrong"
    steps = "".join(
        f"<li>{escape(step['text'])}: <b>{escape(step['result'])}</b>"
        + ("" if step["probability"] is None else f" ({step['probability']:.2f})")
        for step in line["trace"]
    )
    truth = f"; people said {escape(question.answer or '')}" if verdict == "wrong" else ""
    return (
        f'<article><img alt="" src="data:image/jpeg;base64,{picture}"><div><h2>{escape(question.text)}</h2>'
        f'<p class="{verdict}"><b>{escape(line["answer"])}</b> '
        f"({line['confidence']:.2f}, by the {line['answered_by']}){truth}</p>"
        f"<code>{escape(line['program'])}</code><ol>{steps}</ol></div></article>"
    )


def is_report(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(len(HEAD)) == HEAD.encode()


def html_report(summary: Sequence[str], sample: Sequence[tuple[Question, dict[str, Any]]]) -> bytes:
    head = f"{HEAD}<style>{STYLE}</style>"
    scores = escape("\n".join(summary))
    body = f"<h1>Evaluation</h1><pre>{scores}</pre><p>{len(sample)} questions, spread evenly through the run.</p>"
    return (head + body + "".join(_article(*item) for item in sample)).encode(errors="replace")
