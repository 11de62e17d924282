// The viewer's two forms: a question about the photo, and a correction of a word in it.

import { link } from "./address.js";
import { el, fill } from "./dom.js";
import { request } from "./server.js";
import { answerElements } from "./steps.js";

const POLL_MS = 1000;

/** A form that sends one request at a time, and shows its outcome or its error just below. */
function form(fields, waiting, send) {
  const outcome = el("div.outcome", { "aria-live": "polite" });
  let isBusy = false;
  const tellOfDownloads = async () => {
    const { text } = await request("/activity").catch(() => ({}));
    if (isBusy) fill(outcome, el("p.quiet", {}, text ?? waiting));
  };
  const onsubmit = async (event) => {
    event.preventDefault();
    if (isBusy) return;
    isBusy = true;
    fill(outcome, el("p.quiet", {}, waiting));
    const polling = setInterval(tellOfDownloads, POLL_MS);
    const shown = await send(event.submitter).catch((error) => el("p.problem", { role: "alert" }, error.message));
    clearInterval(polling);
    isBusy = false;
    fill(outcome, shown);
    outcome.scrollIntoView({ block: "nearest", behavior: "smooth" });
  };
  return [el("form", { onsubmit }, fields), outcome];
}

export function questionForm({ id }, { showBoxes }) {
  const question = el("input", { "aria-label": "Question", placeholder: "How many people are there?", required: "" });
  return form([question, el("button.pill", {}, "Ask")], "Looking\u2026", async () => {
    return answerElements(await request(`/photos/${id}/ask`, { question: question.value }), showBoxes);
  });
}

export function correctionForm({ id, objects }, { showBoxes, onCorrected }) {
  const numbered = objects.map(({ label, box }, k) => ({ label: `${k + 1} ${label}`, box }));
  const chosen = () => numbered[where.selectedIndex - 1];
  const show = () => showBoxes(chosen() ? [chosen()] : numbered);
  const choices = ["The photo", ...numbered.map(({ label }) => label)].map((text) => el("option", {}, text));
  const where = el("select", { "aria-label": "What to correct", onchange: show, onfocus: show }, choices);
  where.onblur = () => showBoxes(chosen() ? [chosen()] : null);
  const word = el("input", { name: "word", "aria-label": "Word", placeholder: "a word", list: "nscl-words" });
  const [is, isNot] = [el("button.pill", {}, "It is"), el("button.pill", {}, "It is not")];
  // Enter would press the first button, which says the opposite of what half of all corrections mean.
  word.onkeydown = (event) => {
    if (event.key === "Enter") event.preventDefault();
  };
  return form([where, word, el("div.links", {}, is, isNot)], "Learning\u2026", async (pressed) => {
    const said = { word: word.value.trim(), is_right: pressed === is, box: chosen()?.box };
    await request(`/photos/${id}/correct`, said);
    await onCorrected();
    const review = link("a", `/words?${new URLSearchParams({ word: said.word })}`, "Review or take it back");
    return el("p.note", {}, `Noted: this ${said.is_right ? "is" : "is not"} ${said.word}. `, review);
  });
}
