// The Ask page's grid, in which a click chooses the photo to ask about.

import { go } from "./address.js";
import { lasting } from "./dom.js";
import { Grid } from "./grid.js";

export default lasting((root) => {
  const addressOf = (id) => `/ask?about=${id}`;
  const grid = new Grid({ path: "/ask", addressOf, onOpen: (index) => go(addressOf(grid.listing.ids[index])) });
  root.append(grid.element);
  return { update: ({ data }) => grid.show(data), destroy: () => grid.destroy() };
});
