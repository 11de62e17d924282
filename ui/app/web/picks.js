// The picked photos. They belong to the view in which they were picked, and only those that it lists ever count.

const ORDERING = ["order", "all"]; // parameters that change how a view is shown, but not which view it is
const PREFIX = "nscl-picks ";

export class Picks {
  constructor(onChange) {
    this.onChange = onChange;
    this.picked = new Set();
  }

  /** Takes up the picks that this tab made in a view, as after Back or a reload. */
  follow({ parameters, ids, library }) {
    const view = Object.entries(parameters).filter(([name]) => !ORDERING.includes(name));
    this.key = PREFIX + JSON.stringify([library, view.sort()]);
    this.listed = ids;
    const kept = new Set(JSON.parse(sessionStorage.getItem(this.key)));
    this.picked = new Set(kept.size ? ids.filter((id) => kept.has(id)) : []);
    this.onChange();
  }

  get ids() {
    return [...this.picked];
  }

  has(id) {
    return this.picked.has(id);
  }

  /** With `asRange`, picks every photo from the last one that was picked to this. */
  toggle(id, asRange = false) {
    const ends = [this.listed.indexOf(this.last), this.listed.indexOf(id)].sort((a, b) => a - b);
    if (asRange && ends[0] >= 0) this.listed.slice(ends[0], ends[1] + 1).forEach((each) => this.picked.add(each));
    else if (!this.picked.delete(id) && ends[1] >= 0) this.picked.add(id);
    this.last = id;
    this.save();
  }

  clear() {
    this.picked.clear();
    this.last = null;
    this.save();
  }

  save() {
    sessionStorage.setItem(this.key, JSON.stringify(this.ids));
    this.onChange();
  }
}
