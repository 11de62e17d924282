// The table of one question's answers on many photos.

import { drawnFrom, el, percent } from "./dom.js";

function row({ picture, name, answer, confidence, notes }) {
  return el(
    "tr",
    {},
    el("td", {}, el("img", { src: picture, alt: name, loading: "lazy" })),
    el("td", {}, el("b", {}, answer), notes.map((note) => el("p.quiet", {}, note))),
    el("td", {}, confidence !== null && percent(confidence)),
    el("td.quiet", {}, name),
  );
}

export default drawnFrom(({ question, rows }) => {
  const headings = ["Photo", "Answer", "Confidence", "File"].map((text) => el("th", { scope: "col" }, text));
  return el("table.answers", {}, el("caption", {}, question), el("tr", {}, headings), rows.map(row));
});
