// A picture in its own shape, with boxes and arrows over it. They are elements, so labels are legible at any size.

import { el, fill } from "./dom.js";

const COLOURS = ["#ffd23f", "#4cc9f0", "#ff7eb6", "#80ed99", "#ff9f45", "#c8b6ff"];
const ROOM_FOR_A_LABEL = 0.08; // A box nearer than this share of the picture to the top has its label inside.
const LABEL_TURNS_AT = 0.7; // A box that starts further right than this has its label at its right end.

const share = (value) => `${100 * value}%`;
const middle = ([x1, y1, x2, y2]) => [(x1 + x2) / 2, (y1 + y2) / 2];

function boxElement({ label, box: [x1, y1, x2, y2] }, [width, height], colour) {
  const element = el("div.box", {}, el("span", {}, label));
  const place = { left: x1 / width, top: y1 / height, width: (x2 - x1) / width, height: (y2 - y1) / height };
  for (const [side, value] of Object.entries(place)) element.style[side] = share(value);
  element.style.setProperty("--colour", colour);
  element.classList.toggle("at-top", place.top < ROOM_FOR_A_LABEL);
  element.classList.toggle("at-right", place.left > LABEL_TURNS_AT);
  return element;
}

function arrowElements({ from, to, label }, [width, height]) {
  const [[x1, y1], [x2, y2]] = [middle(from), middle(to)];
  const [line, text] = [el("div.arrow"), el("span.arrow-label", {}, label)];
  Object.assign(line.style, { left: share(x1 / width), top: share(y1 / height) });
  line.style.width = share(Math.hypot(x2 - x1, y2 - y1) / width);
  line.style.rotate = `${Math.atan2(y2 - y1, x2 - x1)}rad`;
  Object.assign(text.style, { left: share((x1 + x2) / 2 / width), top: share((y1 + y2) / 2 / height) });
  return [line, text];
}

/** It fills a parent that has the class "fits". Boxes are in pixels of `size`. */
export class Figure {
  constructor(shape, ...pictures) {
    this.marks = el("div.marks");
    this.element = el("div.figure", {}, pictures, this.marks);
    this.setShape(shape);
  }

  setShape(shape) {
    this.element.style.setProperty("--shape", shape);
  }

  mark(size, boxes, arrows = []) {
    const labels = [...new Set(boxes.map(({ label }) => label))];
    const colour = ({ label }) => COLOURS[labels.indexOf(label) % COLOURS.length];
    const drawn = boxes.map((box) => boxElement(box, size, colour(box)));
    fill(this.marks, drawn, arrows.map((arrow) => arrowElements(arrow, size)));
  }
}

/** A figure of one picture. One that cannot be had says so. */
export function figureOf({ source, name, size }) {
  const missing = () => el("div.missing", {}, name);
  const image = source && el("img", { src: source, alt: name, onerror: () => image.replaceWith(missing()) });
  return new Figure(size[0] / size[1], image || missing());
}
