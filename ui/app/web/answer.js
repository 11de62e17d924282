// The Ask page's photo, beside the answer to the question about it.

import { drawnFrom, el } from "./dom.js";
import { figureOf } from "./figure.js";
import { answerElements, lastBoxes } from "./steps.js";

export default drawnFrom((data) => {
  const figure = figureOf(data);
  const showBoxes = (boxes) => figure.mark(data.size, boxes ?? lastBoxes(data.answer?.steps ?? []));
  showBoxes(null);
  const words = data.answer ? answerElements(data.answer, showBoxes) : el("p.quiet", {}, data.name);
  const frame = el("div.fits", {}, figure.element);
  frame.style.aspectRatio = data.size[0] / data.size[1];
  return el("div.asked", {}, frame, el("div", { "aria-live": "polite" }, words));
});
