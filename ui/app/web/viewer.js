// One photo over the whole window, with its panel. It is a modal dialog, so it keeps the keyboard until it closes.

import { el, icon, iconButton, isTyping } from "./dom.js";
import { Panel } from "./panel.js";
import { originalAddress, request } from "./server.js";
import { Stage } from "./stage.js";

const AHEAD = [1, -1, 2]; // The neighbours that are fetched early, in steps along the way that the user is going.
const REST_MS = 150; // The panel waits this long after a step, so that a held key asks the server for nothing.
const NEAR_THE_END = 10; // photos
const UNKNOWN_SHAPE = 4 / 3;
const ABSENCE_NOTES = {
  offline: "Offline: its drive or folder is not there now. It opens again once that is back.",
  deleted: "Deleted: its file has been deleted or moved. The next scan takes it out, or finds where it went.",
  unreadable: "Unreadable: its file is there, but may not be read.",
};

/** An on-or-off choice that the browser remembers. */
const isOn = (name, otherwise) => JSON.parse(localStorage.getItem(`nscl-${name}`)) ?? otherwise;

export class Viewer {
  constructor(options) {
    this.options = options;
    this.id = null;
    this.stage = new Stage({ onSwipe: (step) => this.step(step), onSwipeDown: options.onClose });
    this.panel = new Panel({
      showBoxes: (boxes) => this.mark(boxes),
      onCorrected: () => this.explain(),
    });
    this.caption = el("div.caption");
    this.notice = el("p.notice", { role: "status" });
    this.original = el("a.round", { target: "_blank", "aria-label": "Open the original", title: "Open the original" });
    this.original.append(icon("open_in_new"));
    this.buttons = {
      close: iconButton("arrow_back", "Close", options.onClose),
      pick: iconButton("check_circle", "Pick", () => options.picks.toggle(this.id)),
      boxes: iconButton("select_all", "Boxes", () => this.toggle(this.boxesChoice, this.hasBoxes)),
      panel: iconButton("info", "Details", () => this.toggle("panel", this.hasPanel)),
      previous: iconButton("chevron_left", "Previous photo", () => this.step(-1)),
      next: iconButton("chevron_right", "Next photo", () => this.step(1)),
    };
    const { close, pick, boxes, panel, previous, next } = this.buttons;
    previous.classList.add("previous");
    next.classList.add("next");
    const bar = el("div.viewer-bar", {}, close, this.caption, pick, boxes, this.original, panel);
    const stage = el("div.viewer-stage", {}, this.stage.element, previous, next, this.notice);
    const left = el("div.viewer-left", {}, bar, stage);
    this.element = el("dialog.viewer", { "aria-label": "Photo", tabindex: -1 }, left, this.panel.element);
    this.element.oncancel = (event) => event.preventDefault();
    this.element.onclose = () => this.id && !this.element.open && options.onClose(); // as by a phone's own Back
    this.onKey = this.onKey.bind(this);
  }

  /** Whether the photo was found by a search or a likeness, and not just browsed to. */
  get isResult() {
    return this.listing.scores.length > 0;
  }

  // Boxes start on for a search, where they are its evidence, and off for browsing.
  get boxesChoice() {
    return this.isResult ? "evidence" : "objects";
  }

  get hasBoxes() {
    return isOn(this.boxesChoice, this.boxesChoice === "evidence");
  }

  get hasPanel() {
    return isOn("panel", true);
  }

  toggle(name, wasOn) {
    localStorage.setItem(`nscl-${name}`, !wasOn);
    this.showChoices();
  }

  showChoices() {
    this.buttons.boxes.setAttribute("aria-pressed", this.hasBoxes);
    this.buttons.panel.setAttribute("aria-pressed", this.hasPanel);
    this.panel.element.hidden = !this.hasPanel;
    this.mark(null);
  }

  showPicked() {
    this.buttons.pick.setAttribute("aria-pressed", this.options.picks.has(this.id));
  }

  /** A photo that the listing lacks, as one that has just been corrected away, is shown by itself. */
  show(listing, id, direction = 1) {
    const isSame = id === this.id && listing.query === this.listing.query;
    [this.listing, this.id, this.index] = [listing, id, listing.ids.indexOf(id)];
    this.buttons.previous.hidden = this.index <= 0;
    this.buttons.next.hidden = this.index < 0 || this.index === listing.ids.length - 1;
    this.buttons.pick.hidden = this.index < 0;
    if (isSame) return;

    const visit = (this.visit = {}); // Replies that come once the user has moved on are dropped.
    this.about = this.why = null;
    this.original.href = originalAddress(id);
    this.caption.textContent = this.notice.textContent = "";
    this.panel.clear();
    this.stage.show(id, listing.shapes[this.index] ?? UNKNOWN_SHAPE).then(() => {
      const neighbours = this.index < 0 ? [] : AHEAD.map((steps) => listing.ids[this.index + steps * direction]);
      if (visit === this.visit) neighbours.filter(Boolean).forEach((each) => this.stage.preview(each));
    });
    if (this.options.factsOf(id)) this.describe(this.options.factsOf(id));
    this.showChoices();
    this.showPicked();
    setTimeout(() => visit === this.visit && this.inquire(), this.element.open ? REST_MS : 0);
    if (!this.element.open) {
      this.element.showModal();
      this.element.focus();
      addEventListener("keydown", this.onKey, true);
    }
  }

  hide() {
    if (!this.id) return;
    this.id = this.visit = null;
    this.stage.clear();
    this.stage.previews.clear();
    this.element.close();
    removeEventListener("keydown", this.onKey, true);
  }

  step(direction) {
    const id = this.index >= 0 && this.listing.ids[this.index + direction];
    if (!id) return;
    this.show(this.listing, id, direction);
    this.options.onMove(id);
    if (this.index >= this.listing.ids.length - NEAR_THE_END) this.options.onEnd();
  }

  describe(facts) {
    this.caption.textContent = facts.name;
    this.notice.textContent = ABSENCE_NOTES[facts.absence] ?? "";
    this.original.hidden = Boolean(facts.absence);
    this.stage.describe(facts, this.isResult);
  }

  async inquire() {
    const { visit, id } = this;
    try {
      const about = await request(`/photos/${id}/about`);
      if (visit !== this.visit) return;
      this.about = about;
      this.describe(about);
      this.options.onFacts(about);
      this.panel.showAbout(about);
      this.mark(null);
      await this.explain();
    } catch (error) {
      if (visit === this.visit) this.notice.textContent = error.message;
    }
  }

  async explain() {
    const { visit, id, listing } = this;
    if (!listing.query) return;
    const why = await request(`/photos/${id}/why?${new URLSearchParams({ q: listing.query })}`);
    if (visit !== this.visit) return;
    this.why = why;
    this.panel.showWhy(why);
    this.mark(null);
  }

  /** Shows the boxes that the panel points at; or with null, the photo's usual ones if they are on. */
  mark(pointedAt) {
    if (!this.about) return;
    const { size, objects } = this.about;
    const evidence = this.why?.boxes ?? this.listing.boxes[this.id];
    const usual = this.isResult ? evidence : objects;
    if (pointedAt) this.stage.figure.mark(size, pointedAt);
    else if (this.hasBoxes) this.stage.figure.mark(size, usual ?? [], this.why?.arrows);
    else this.stage.figure.mark(size, []);
  }

  onKey(event) {
    const keys = {
      ArrowLeft: () => this.step(-1),
      ArrowRight: () => this.step(1),
      Escape: this.options.onClose,
      b: () => this.buttons.boxes.click(),
      i: () => this.buttons.panel.click(),
      p: () => this.buttons.pick.click(),
    };
    if (event.altKey || event.ctrlKey || event.metaKey || !(event.key in keys)) return;
    if (event.key !== "Escape" && (isTyping(event) || event.target.matches("video"))) return;
    event.preventDefault();
    event.stopPropagation();
    keys[event.key]();
  }
}
