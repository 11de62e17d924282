// The address bar, which holds the app's state. Python reads all of it but the grid's position and the open photo.

import { el, scroller } from "./dom.js";

const GRID_PARAMETERS = ["at", "photo"];
const LAST_PHOTOS_ADDRESS = "nscl-photos-address";

/** A photo's id from the address, or null. */
export const idIn = (name) => Number(new URLSearchParams(location.search).get(name)) || null;

/** The address with some parameters changed, or with null removed. */
export function changed(changes) {
  const parameters = new URLSearchParams(location.search);
  for (const [name, value] of Object.entries(changes)) {
    if (value === null) parameters.delete(name);
    else parameters.set(name, value);
  }
  return location.pathname + (parameters.size ? `?${parameters}` : "");
}

export const replace = (changes) => history.replaceState(history.state, "", changed(changes));

/** Whether the address is still the one that Python listed these photos for. After Back it is not, for a moment. */
export function isFor(path, parameters) {
  const own = Object.entries(Object.fromEntries(new URLSearchParams(location.search)));
  const listed = own.filter(([name]) => !GRID_PARAMETERS.includes(name));
  const isSame = listed.every(([name, value]) => parameters[name] === value);
  return location.pathname === path && isSame && listed.length === Object.keys(parameters).length;
}

/** Streamlit runs its script for the address whenever the history moves, so this says that it has. */
export const announce = () => dispatchEvent(new PopStateEvent("popstate", { state: history.state }));

export function go(address) {
  const isWithinPhotos = location.pathname === "/" && new URL(address, location.origin).pathname === "/";
  if (location.pathname === "/") sessionStorage.setItem(LAST_PHOTOS_ADDRESS, changed({ photo: null }));
  if (address !== changed({})) history.pushState({}, "", address);
  if (!isWithinPhotos) scroller().scrollTop = 0; // The grid sees to its own position.
  announce();
}

/** Where the Photos page was when this tab last left it. */
export const lastPhotosAddress = () => sessionStorage.getItem(LAST_PHOTOS_ADDRESS) ?? "/";

/** A click that asks for a new tab or window is left to the browser. */
export const isPlainClick = (event) => !(event.ctrlKey || event.metaKey || event.shiftKey || event.altKey);

/** A link within the app, which loads no new page. */
export function link(name, address, ...children) {
  const onclick = (event) => {
    if (!isPlainClick(event)) return;
    event.preventDefault();
    go(address);
  };
  return el(name, { href: address, onclick }, ...children);
}
