// The viewer's panel: why a photo matched, what is known of it, and the ways on from it.

import { link } from "./address.js";
import { el, fill, icon, iconButton, percent } from "./dom.js";
import { correctionForm, questionForm } from "./panel_forms.js";
import { stepList } from "./steps.js";

const THINGS_OFFERED = 4;

const section = (title, ...children) => el("section", {}, el("h3", {}, title), children);
const capitalised = (text) => text[0].toUpperCase() + text.slice(1);

function file({ path, folder }) {
  const copy = iconButton("content_copy", "Copy the path", async () => {
    await navigator.clipboard.writeText(path);
    fill(copy, icon("check"));
  });
  const toFolder = link("a.round", folder, icon("folder_open"));
  toFolder.title = toFolder.ariaLabel = "Show its folder";
  return el("div.file", {}, el("span", {}, path), copy, toFolder);
}

function details({ taken, size, details, places, files }) {
  const texts = (heading, values) =>
    heading === "place" ? values.map((place) => link("a", places[place], place)) : values.join(", ");
  const rows = [
    ["taken", taken ?? "No date"],
    ...Object.entries(details).map(([heading, values]) => [heading, texts(heading, values)]),
    ["size", size.join(" \u00d7 ")],
  ];
  const list = el("dl", {}, rows.map(([heading, value]) => [el("dt", {}, capitalised(heading)), el("dd", {}, value)]));
  return section("Details", list, files.map(file));
}

export class Panel {
  constructor(options) {
    this.options = options;
    this.element = el("aside.viewer-panel", { "aria-label": "About this photo" });
  }

  clear() {
    fill(this.element);
  }

  showAbout(about) {
    this.about = about;
    [this.why, this.alike, this.words] = [el("section"), el("div.links"), el("datalist", { id: "nscl-words" })];
    fill(
      this.element,
      this.why,
      details(about),
      section("More like this", this.alike),
      section("Ask", questionForm(about, this.options)),
      section("Correct", correctionForm(about, this.options), this.words),
    );
    this.offer([]);
  }

  showWhy({ score, isMatch, steps, boxes }) {
    const verdict = el("h3.verdict", {}, `${isMatch ? "A match" : "Not a match"}: ${percent(score)}`);
    fill(this.why, verdict, stepList(steps, this.options.showBoxes));
    const word = this.element.querySelector("[name=word]");
    word.value ||= boxes[0]?.label ?? "";
    this.offer(boxes);
  }

  /** Things to find more of, and words to correct. Those that the search found come first. */
  offer(found) {
    const { id, objects, words } = this.about;
    const isFirstOfItsKind = (thing, k, all) => all.findIndex(({ label }) => label === thing.label) === k;
    const things = [...found, ...objects].filter(isFirstOfItsKind);
    const alike = (text, parameters, boxes) => {
      const element = link("a.pill", `/?${new URLSearchParams({ like: id, ...parameters })}`, text);
      element.ariaLabel = `More like ${text.toLowerCase()}`;
      element.onpointerenter = element.onfocus = () => this.options.showBoxes(boxes);
      element.onpointerleave = element.onblur = () => this.options.showBoxes(null);
      return element;
    };
    const part = (thing) => alike(`This ${thing.label}`, { box: thing.box }, [thing]);
    fill(this.alike, alike("This photo", {}, null), things.slice(0, THINGS_OFFERED).map(part));
    const suggestions = new Set([...things.map(({ label }) => label), ...words]);
    fill(this.words, [...suggestions].map((value) => el("option", { value })));
  }
}
