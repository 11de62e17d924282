// The rows of photos. Only those near the window exist as elements, so a library of any size scrolls alike.

import * as address from "./address.js";
import { el, scroller } from "./dom.js";
import { firstRow, layOut, tileShape } from "./layout.js";
import { request } from "./server.js";
import { Tile } from "./tile.js";

const MARGIN = 0.75; // Rows exist for this many window heights above and below it.
const SETTLE_MS = 120; // The address follows the position, and a long jump gets its pictures, after this long at rest.

export class Grid {
  /** `options` has `path`, `addressOf(id)` and `onOpen(index)`. `picks`, `toolbar` and the rest are optional. */
  constructor(options) {
    this.options = options;
    this.element = el("div.grid", { onkeydown: (event) => this.onKey(event) });
    this.scroller = scroller();
    this.listing = null;
    this.rows = [];
    this.drawn = new Map(); // from a row's index to its element and tiles
    this.facts = new Map(); // from a photo's id to what the server said of it, or to null while that is on its way
    this.leaving = new AbortController();
    const { signal } = this.leaving;
    this.scroller.addEventListener("scroll", () => this.onScroll(), { signal, passive: true });
    addEventListener("focus", () => this.refresh(), { signal });
    addEventListener("resize", () => this.draw(), { signal });
    this.observer = new ResizeObserver(() => this.element.clientWidth !== this.width && this.arrange(this.anchor()));
    this.observer.observe(this.element);
  }

  destroy() {
    this.leaving.abort();
    this.observer.disconnect();
    clearTimeout(this.settling);
  }

  get isCurrent() {
    return address.isFor(this.options.path, this.listing.parameters);
  }

  /** A new view starts where the address says. The same view with other photos stays where it is. */
  show(listing) {
    const before = this.listing;
    const isSame = (key) => JSON.stringify(before[key]) === JSON.stringify(listing[key]);
    const isSameView = before && isSame("parameters");
    const anchor = isSameView && this.anchor();
    const isUnchanged = isSameView && ["ids", "sections", "scores"].every(isSame);
    this.listing = listing;
    if (isUnchanged) return this.refresh();
    this.facts.clear();
    if (!isSameView) this.drawn.clear();
    this.arrange(anchor, isSameView ? null : address.idIn("at") ?? 0);
  }

  arrange(anchor, startAt = null) {
    this.width = this.element.clientWidth;
    if (!this.listing || !this.width) return;
    const focused = this.focusedIndex();
    this.spare = new Map(this.tiles().map((tile) => [tile.id, tile])); // They are used again, so nothing flickers.
    const { rows, height } = layOut(this.listing, this.width);
    this.rows = rows;
    this.drawn.clear();
    this.element.replaceChildren();
    this.element.style.height = `${height}px`;
    if (startAt !== null) this.scrollToPhoto(startAt);
    else if (anchor) this.scrollToPhoto(anchor.id, anchor.offset);
    this.lastTop = this.top();
    this.draw();
    this.spare.clear();
    if (focused >= 0) this.tileAt(focused)?.link.focus({ preventScroll: true });
  }

  // Positions. `top` is how far down the grid the window's first visible line lies, below the bars that stay in place.

  covered() {
    const header = document.querySelector(".st-key-header")?.offsetHeight ?? 0;
    return header + (this.options.toolbar?.offsetHeight ?? 0);
  }

  top() {
    return this.covered() - this.element.getBoundingClientRect().top;
  }

  rowAt(top) {
    return firstRow(this.rows, (row) => row.top + row.height > top);
  }

  rowOf(index) {
    return firstRow(this.rows, (row) => row.end > index);
  }

  /** The first photo that is in view, and how far its row is scrolled past; or null at the top of the page. */
  anchor() {
    const top = this.top();
    if (top <= 0 || !this.rows.length) return null;
    const { start } = this.rows[this.rowAt(top)];
    return { id: this.listing.ids[start], offset: top - this.rows[this.rowOf(start)].top };
  }

  scrollTo(top) {
    this.scroller.scrollTop += top - this.top();
  }

  /** With no offset, the heading above the photo is shown too. For a photo that is not listed, the top of the page. */
  scrollToPhoto(id, offset = null) {
    const index = this.listing.ids.indexOf(id);
    if (index < 0) {
      if (offset === null) this.scroller.scrollTop = 0;
      return;
    }
    const row = this.rowOf(index);
    const above = this.rows[row - 1];
    this.scrollTo(offset === null && above && above.start === above.end ? above.top : this.rows[row].top + offset);
  }

  scrollToSection(section) {
    this.scrollTo(this.rows[firstRow(this.rows, (row) => row.section >= section)].top);
  }

  /** Scrolls no further than it takes to see a photo, and gives it the keyboard. */
  reveal(index) {
    const { top, height } = this.rows[this.rowOf(index)];
    const visible = this.scroller.clientHeight - this.covered();
    this.scrollTo(Math.min(Math.max(this.top(), top + height - visible), top));
    this.draw();
    this.tileAt(index)?.link.focus({ preventScroll: true });
  }

  notePosition() {
    const at = this.anchor()?.id ?? null;
    if (this.isCurrent && at !== address.idIn("at")) address.replace({ at });
  }

  onScroll() {
    if (!this.listing) return;
    const top = this.top();
    const isJump = Math.abs(top - this.lastTop) > this.scroller.clientHeight;
    this.lastTop = top;
    this.draw(!isJump);
    clearTimeout(this.settling);
    this.settling = setTimeout(() => {
      this.draw();
      this.notePosition();
    }, SETTLE_MS);
  }

  // Elements

  tiles() {
    return [...this.drawn.values()].flatMap(({ tiles }) => tiles);
  }

  tileAt(index) {
    const row = this.rowOf(index);
    return this.drawn.get(row)?.tiles[index - this.rows[row].start];
  }

  newTile(id, score) {
    const { addressOf, onOpen, picks } = this.options;
    const open = (event) => {
      if (picks && event.shiftKey) picks.toggle(id, true);
      else if (address.isPlainClick(event)) onOpen(this.listing.ids.indexOf(id));
      else return;
      event.preventDefault();
    };
    const pick = picks && ((event) => picks.toggle(id, event.shiftKey));
    return new Tile({ id, score, address: addressOf(id), onOpen: open, onPick: pick });
  }

  rowElement({ top, height, start, end, section }) {
    const { ids, shapes, scores, sections, hasCaptions } = this.listing;
    const tiles = ids.slice(start, end).map((id, k) => {
      const tile = this.spare?.get(id) ?? this.newTile(id, scores[start + k]);
      tile.element.style.width = `${tileShape(shapes[start + k]) * height}px`;
      tile.setPicked(this.options.picks?.has(id) ?? false);
      if (this.facts.get(id)) tile.describe(this.facts.get(id), hasCaptions);
      return tile;
    });
    const { title, note } = sections[section];
    const content = tiles.length ? tiles.map((tile) => tile.element) : [el("h3", {}, title), el("small", {}, note)];
    const element = el(tiles.length ? "div.row" : "div.row.title", {}, content);
    Object.assign(element.style, { top: `${top}px`, height: `${height}px` });
    return { element, tiles };
  }

  draw(withPictures = true) {
    if (!this.rows.length) return;
    const [top, screen] = [this.top(), this.scroller.clientHeight];
    const [first, last] = [this.rowAt(top - MARGIN * screen), this.rowAt(top + (1 + MARGIN) * screen)];
    for (const [row, { element, tiles }] of this.drawn) {
      if (row >= first && row <= last) continue;
      tiles.forEach((tile) => tile.unload());
      element.remove();
      this.drawn.delete(row);
    }
    for (let row = last; row >= first; row--) {
      if (this.drawn.has(row)) continue;
      this.drawn.set(row, this.rowElement(this.rows[row]));
      this.element.insertBefore(this.drawn.get(row).element, this.drawn.get(row + 1)?.element ?? null);
    }
    const [atTop, atBottom] = [this.rowAt(top + 1), this.rowAt(top + screen - this.covered())];
    this.options.onMove?.(this.rows[atTop]);
    if (withPictures) this.load(atTop, atBottom);
    if (last === this.rows.length - 1) this.options.onEnd?.();
  }

  /** The rows in view get their pictures first, and the others once those have come. */
  load(first, last) {
    const inView = [];
    for (let row = first; row <= last; row++) inView.push(...this.drawn.get(row).tiles);
    const loading = (this.loading = Promise.all(inView.map((tile) => tile.load())));
    loading.then(() => loading === this.loading && this.tiles().forEach((tile) => tile.load()));
    this.describe();
  }

  /** Asks for the names, dates and states of the photos that are drawn, with one request at a time. */
  async describe() {
    const ids = this.tiles().map((tile) => tile.id).filter((id) => !this.facts.has(id));
    if (!ids.length || this.isAsking) return;
    this.isAsking = true;
    const found = await request(`/photos/tiles?ids=${ids}`).catch(() => null);
    this.isAsking = false;
    if (!found) return;
    ids.forEach((id) => this.facts.set(id, null));
    found.forEach((facts) => this.learn(facts));
    this.describe();
  }

  learn(facts) {
    this.facts.set(facts.id, facts);
    this.tiles().find((tile) => tile.id === facts.id)?.describe(facts, this.listing.hasCaptions);
  }

  /** A drive may have come or gone. */
  refresh() {
    this.facts.clear();
    this.tiles().forEach((tile) => tile.retry());
    this.describe();
  }

  showPicks() {
    this.tiles().forEach((tile) => tile.setPicked(this.options.picks.has(tile.id)));
  }

  // The keyboard

  focusedIndex() {
    const tile = this.element.contains(document.activeElement) && document.activeElement.closest(".tile");
    return tile ? this.listing.ids.indexOf(Number(tile.dataset.id)) : -1;
  }

  /** The photo at about the same place in the row above or below. */
  neighbour(index, step) {
    const { start, end } = this.rows[this.rowOf(index)];
    const other = this.rows[this.rowOf(Math.max(step < 0 ? start - 1 : end, 0))];
    return other.start + Math.floor(((index - start + 0.5) / (end - start)) * (other.end - other.start));
  }

  onKey(event) {
    const [index, last] = [this.focusedIndex(), this.listing.ids.length - 1];
    if (index < 0 || event.altKey || event.ctrlKey || event.metaKey) return;
    const moves = {
      ArrowLeft: () => Math.max(index - 1, 0),
      ArrowRight: () => Math.min(index + 1, last),
      ArrowUp: () => this.neighbour(index, -1),
      ArrowDown: () => this.neighbour(index, 1),
      Home: () => 0,
      End: () => last,
    };
    const { picks } = this.options;
    if (event.key in moves) this.reveal(moves[event.key]());
    else if (event.key === " " && picks) picks.toggle(this.listing.ids[index], event.shiftKey);
    else return;
    event.preventDefault();
  }
}
