// One example of a taught word, with its boxes.

import { drawnFrom, el } from "./dom.js";
import { figureOf } from "./figure.js";

export default drawnFrom((data) => {
  const figure = figureOf(data);
  figure.mark(data.size, data.boxes);
  return el("div.fits.card", {}, figure.element);
});
