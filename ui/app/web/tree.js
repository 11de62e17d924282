// Folders or places as a tree of links. A branch's own branches are made when it is first opened.

import { link } from "./address.js";
import { drawnFrom, el, iconButton } from "./dom.js";

const holdsChosen = (branch) => branch.isChosen || branch.branches.some(holdsChosen);

function item(branch, _index, siblings) {
  const count = el("small", {}, branch.photos.toLocaleString("en"));
  const name = link("a", branch.address, el("span", {}, branch.name), count);
  name.title = branch.title;
  if (branch.isChosen) name.setAttribute("aria-current", "true");
  if (!branch.branches.length) return el("li", {}, el("div.leaf", {}, name));

  const inner = el("ul");
  const setOpen = (isOpen) => {
    if (isOpen && !inner.children.length) inner.append(...branch.branches.map(item));
    inner.hidden = !isOpen;
    toggle.setAttribute("aria-expanded", isOpen);
  };
  const toggle = iconButton("chevron_right", `Inside ${branch.name}`, () => setOpen(inner.hidden));
  setOpen(siblings.length === 1 || holdsChosen(branch));
  return el("li", {}, el("div", {}, toggle, name), inner);
}

export default drawnFrom(({ label, branches }) => el("ul.tree", { "aria-label": label }, branches.map(item)));
