// The links to the pages, and the habits of keyboard and mouse that hold on all of them.

import { lastPhotosAddress, link } from "./address.js";
import { drawnFrom, el, icon, isTyping } from "./dom.js";

// Text to select, a calendar to page through, and the viewer's arrows.
const TAKES_QUICK_CLICKS = "input, textarea, p.nscl, dd, .file > span, [role=application], .viewer-stage";

// The first click of two may change the page, and the second would then press whatever has taken the button's place.
function dropSecondClick(event) {
  if (event.detail > 1 && !event.target.closest(TAKES_QUICK_CLICKS)) {
    event.preventDefault();
    event.stopPropagation();
  }
}
for (const type of ["mousedown", "click"]) addEventListener(type, dropSecondClick, true);

addEventListener("keydown", (event) => {
  if (event.key !== "/" || isTyping(event) || document.querySelector("dialog[open], [role=dialog]")) return;
  event.preventDefault();
  document.querySelector(".st-key-query input")?.select();
});

// A download button drops the focus while it works, and Streamlit's dialog then no longer hears Escape.
addEventListener("keydown", (event) => {
  if (event.key !== "Escape" || event.target !== document.body) return;
  document.querySelector("[data-testid=stDialog] button[aria-label=Close]")?.click();
});

/** From another page, Photos leads back to where it was left. From itself, it leads to the whole library. */
function pageLink({ title, icon: iconName, address, isCurrent }) {
  const target = address === "/" && !isCurrent ? lastPhotosAddress() : address;
  const element = link("a", target, icon(iconName), el("span", {}, title));
  if (isCurrent) element.setAttribute("aria-current", "page");
  return element;
}

export default drawnFrom(({ links }) => el("nav.pages", { "aria-label": "Pages" }, links.map(pageLink)));
