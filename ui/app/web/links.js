// A row of links within the app: plain, as pills, or under portraits.

import { link } from "./address.js";
import { drawnFrom, el, icon } from "./dom.js";

function portrait({ text, address, picture }) {
  const alt = `An example of ${text}`;
  const face = picture ? el("img", { src: picture, alt }) : el("div.faceless", {}, icon("label"));
  face.setAttribute("aria-hidden", "true"); // The name under it is the link's.
  return link("a", address, face, el("span", {}, text));
}

export default drawnFrom(({ links, look }) => {
  const plain = ({ text, address }) => link(look === "pills" ? "a.pill" : "a", address, text);
  return el(`div.links.${look || "plain"}`, {}, links.map(look === "portraits" ? portrait : plain));
});
