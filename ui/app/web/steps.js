// The steps of a program, and an answer with its steps. Pointing at a step shows the boxes that it found.

import { el, percent } from "./dom.js";

function stepElement({ text, probability, sources, boxes }, showBoxes) {
  const [show, restore] = [() => showBoxes(boxes), () => showBoxes(null)];
  const pointing = { tabindex: 0, onpointerenter: show, onfocus: show, onpointerleave: restore, onblur: restore };
  const step = el("li", boxes.length ? pointing : {}, el("span", {}, text));
  if (probability !== null) {
    const bar = el("i");
    bar.style.width = percent(probability);
    step.append(el("b", {}, percent(probability)), bar);
  }
  if (sources) step.append(el("small", {}, sources));
  return step;
}

export const stepList = (steps, showBoxes) => el("ol.steps", {}, steps.map((step) => stepElement(step, showBoxes)));

export function answerElements({ question, choices, answer, by, notes, steps }, showBoxes) {
  return [
    el("p.quiet", {}, choices?.length ? `${question} (${choices.join(", ")})` : question),
    el("p.answer", {}, answer),
    el("p.quiet", {}, by),
    notes.map((note) => el("p.note", {}, note)),
    stepList(steps, showBoxes),
  ];
}

/** The boxes of the last step that has any. */
export const lastBoxes = (steps) => steps.findLast((step) => step.boxes.length)?.boxes ?? [];
