// The bar that stays above the grid: the month in view, the picks, and what can be done with photos.

import { button, el, fill, iconButton } from "./dom.js";
import { thumbnailAddress } from "./server.js";

const PICKS_SHOWN = 8;
const ACTIONS = [
  ["teach", "Teach", "school"],
  ["ask", "Ask each", "help"],
  ["export", "Export", "download"],
];

export class Toolbar {
  constructor({ picks, onJump, onAction }) {
    this.picks = picks;
    this.months = el("select.pill", { "aria-label": "Jump to a month" });
    this.months.onchange = () => onJump(Number(this.months.value));
    this.tray = el("div.tray", { role: "status" });
    const actions = ACTIONS.map(([name, label, iconName]) => button(label, () => onAction(name), iconName));
    this.element = el("div.toolbar", {}, this.months, this.tray, el("div.actions", {}, actions));
  }

  show({ sections, hasMonths, ids }) {
    this.element.hidden = !ids.length;
    this.months.hidden = !hasMonths;
    const options = hasMonths ? sections.map(({ title, count }) => `${title} (${count.toLocaleString("en")})`) : [];
    if (`${options}` === this.listedMonths) return;
    this.listedMonths = `${options}`;
    fill(this.months, options.map((text, section) => el("option", { value: section }, text)));
  }

  showMonth(section) {
    if (!this.months.hidden && this.months.selectedIndex !== section) this.months.selectedIndex = section;
  }

  showPicks() {
    const { ids } = this.picks;
    const small = (id) => {
      const properties = { type: "button", title: "Unpick", onclick: () => this.picks.toggle(id) };
      return el("button.small", properties, el("img", { src: thumbnailAddress(id), alt: "Unpick this photo" }));
    };
    const clear = iconButton("close", "Clear picks", () => this.picks.clear());
    const count = el("b", {}, `${ids.length.toLocaleString("en")} picked`);
    fill(this.tray, ids.length > 0 && [clear, count, ids.slice(-PICKS_SHOWN).map(small)]);
    this.element.classList.toggle("picking", ids.length > 0);
  }
}
