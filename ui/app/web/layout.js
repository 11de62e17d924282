// Lays photos out in rows that fill the width, each photo in its own shape. It touches no element.

export const GAP = 4; // in pixels, as all here are
const HEADING_HEIGHT = 48;
const [LOWEST_ROW, HIGHEST_ROW, ROWS_IN_A_WIDTH] = [125, 210, 5];
const [NARROWEST, WIDEST] = [0.4, 5]; // A photo of a more extreme shape is shown whole, within a tile of this one.

export const tileShape = (shape) => Math.min(Math.max(shape, NARROWEST), WIDEST);

/** Rows of `{top, height, start, end, section}`, where a section's heading is a row with no photos. */
export function layOut({ sections, shapes }, width) {
  const wanted = Math.min(Math.max(width / ROWS_IN_A_WIDTH, LOWEST_ROW), HIGHEST_ROW);
  const rows = [];
  let [top, next] = [0, 0];
  const add = (height, end, section) => {
    rows.push({ top, height, start: next, end, section });
    [top, next] = [top + height + GAP, end];
  };
  sections.forEach(({ title, count }, section) => {
    const last = next + count;
    if (title && count) add(HEADING_HEIGHT, next, section);
    while (next < last) {
      // Photos join the row for as long as that brings its height nearer to the wanted one.
      let [end, sum, height] = [next, 0, Infinity];
      while (end < last && height > wanted) {
        const shape = tileShape(shapes[end]);
        const lower = (width - GAP * (end - next)) / (sum + shape);
        if (wanted / lower > height / wanted) break;
        [end, sum, height] = [end + 1, sum + shape, lower];
      }
      add(Math.round(end === last ? Math.min(height, wanted) : height), end, section);
    }
  });
  return { rows, height: top };
}

/** The index of the first row of which `isPast` holds, or else of the last. */
export function firstRow(rows, isPast) {
  let [low, high] = [0, rows.length - 1];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (isPast(rows[middle])) high = middle;
    else low = middle + 1;
  }
  return low;
}
