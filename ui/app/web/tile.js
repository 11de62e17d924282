// One photo in the grid: its thumbnail, the circle that picks it, and badges for what the picture cannot say.

import { el, fill, icon, percent } from "./dom.js";
import { thumbnailAddress } from "./server.js";

export const ABSENCES = { offline: "Offline", deleted: "Deleted", unreadable: "Unreadable" };

export const altText = ({ name, taken, moment }) =>
  [moment === null ? name : `Video ${name}`, taken].filter(Boolean).join(", ");

export class Tile {
  /** Without `onPick` it cannot be picked. */
  constructor({ id, score, address, onOpen, onPick }) {
    Object.assign(this, { id, score });
    this.image = el("img", { alt: "A photo", decoding: "async" });
    this.badges = el("span.badges");
    this.name = el("span.missing", { "aria-hidden": "true" });
    this.link = el("a", { href: address, onclick: onOpen }, this.image, this.name, this.badges);
    const properties = { type: "button", role: "checkbox", "aria-label": "Pick", tabindex: -1, onclick: onPick };
    this.circle = onPick && el("button.pick", properties, icon("check"));
    this.element = el("div.tile", { "data-id": id }, this.link, this.circle);
  }

  /** Resolves once the thumbnail has come, or cannot be had. */
  load() {
    this.loading ??= new Promise((resolve) => {
      this.image.onload = this.image.onerror = ({ type }) => {
        this.element.classList.toggle("failed", type === "error");
        resolve();
      };
      this.image.src = thumbnailAddress(this.id);
    });
    return this.loading;
  }

  /** Cancels a thumbnail that is on its way. */
  unload() {
    if (!this.image.complete) this.image.removeAttribute("src");
  }

  /** The drive, or the app, may be back. */
  retry() {
    if (this.element.classList.contains("failed")) this.image.src = thumbnailAddress(this.id);
  }

  setPicked(isPicked) {
    this.circle?.setAttribute("aria-checked", isPicked);
    this.element.classList.toggle("picked", isPicked);
  }

  describe(facts, hasCaption) {
    const { name, size, copies, clock, absence } = facts;
    this.image.alt = this.link.title = altText(facts);
    this.name.textContent = name;
    this.circle?.setAttribute("aria-label", `Pick ${name}`);
    this.element.classList.toggle("absent", Boolean(absence));
    const isMoment = this.score !== undefined;
    fill(
      this.badges,
      absence && el("span.badge", {}, icon(absence === "deleted" ? "delete" : "cloud_off"), ABSENCES[absence]),
      clock && el("span.badge", {}, icon("play_arrow"), isMoment ? clock : "Video"),
      hasCaption && el("span.badge", {}, name),
      hasCaption && el("span.badge", {}, size.join(" \u00d7 ")),
      hasCaption && copies > 1 && el("span.badge", {}, `${copies} copies`),
      this.score !== undefined && el("span.badge.score", {}, percent(this.score)),
    );
  }
}
