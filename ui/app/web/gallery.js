// The Photos page's component: it joins the grid, the toolbar, the picks and the viewer to the address and to Python.

import * as address from "./address.js";
import { lasting } from "./dom.js";
import { Grid } from "./grid.js";
import { Picks } from "./picks.js";
import { Toolbar } from "./toolbar.js";
import { Viewer } from "./viewer.js";

const LONGEST_WAIT_MS = 1500; // for the first thumbnails, before the rest of a search's matches are asked for

class Gallery {
  constructor(root) {
    this.picks = new Picks(() => {
      this.grid.showPicks();
      this.toolbar.showPicks();
      this.viewer.showPicked();
    });
    this.toolbar = new Toolbar({
      picks: this.picks,
      onJump: (section) => this.grid.scrollToSection(section),
      onAction: (name) => this.send("action", { name, picks: this.picks.ids }),
    });
    this.grid = new Grid({
      path: "/",
      picks: this.picks,
      toolbar: this.toolbar.element,
      addressOf: (id) => address.changed({ photo: id, at: id }),
      onOpen: (index) => this.open(this.listing.ids[index]),
      onMove: (row) => this.toolbar.showMonth(row.section),
      onEnd: () => this.askForMore(),
    });
    this.viewer = new Viewer({
      picks: this.picks,
      factsOf: (id) => this.grid.facts.get(id),
      onFacts: (facts) => this.grid.learn(facts),
      onMove: (id) => address.replace({ photo: id }),
      onEnd: () => this.askForMore(),
      onClose: () => this.close(),
    });
    root.append(this.toolbar.element, this.grid.element, this.viewer.element);
    addEventListener("popstate", () => this.onHistory(), { signal: this.grid.leaving.signal });
  }

  destroy() {
    this.grid.destroy();
    this.viewer.hide();
  }

  update({ data, setTriggerValue }) {
    this.send = setTriggerValue;
    if (this.listing && data.picksUsed && data.picksUsed !== this.listing.picksUsed) this.picks.clear();
    this.listing = data;
    this.toolbar.show(data);
    this.picks.follow(data);
    this.grid.show(data);
    this.followAddress();
    if (data.wantsAll) this.askForMore();
  }

  async askForMore() {
    const { listing } = this;
    if (!listing.hasMore || this.askedBeyond === listing) return;
    this.askedBeyond = listing;
    await Promise.race([this.grid.loading, new Promise((resolve) => setTimeout(resolve, LONGEST_WAIT_MS))]);
    if (this.listing === listing && this.grid.isCurrent) this.send("more", true);
  }

  /** Opening a photo is a step of the history, so Back closes it. Moving on to the next is not. */
  open(id) {
    if (!this.grid.isCurrent) return;
    this.grid.notePosition();
    history.pushState({ isOpenedHere: true }, "", address.changed({ photo: id }));
    this.followAddress();
  }

  close() {
    if (history.state?.isOpenedHere) {
      history.replaceState({}, ""); // A second press, before the history has moved, must not go back again.
      this.isGoingBack = true;
      history.back();
    } else if (!this.isGoingBack) {
      address.replace({ photo: null });
      address.announce();
    }
  }

  onHistory() {
    this.isGoingBack = false;
    const wasOpen = this.viewer.id;
    this.followAddress();
    if (!this.grid.isCurrent || this.viewer.id) return;
    const index = this.listing.ids.indexOf(wasOpen);
    if (index >= 0) this.grid.reveal(index);
    else if (!wasOpen) this.grid.scrollToPhoto(address.idIn("at"));
  }

  followAddress() {
    const id = this.grid.isCurrent && address.idIn("photo");
    if (id) this.viewer.show(this.listing, id);
    else this.viewer.hide();
  }
}

export default lasting((root) => new Gallery(root));
