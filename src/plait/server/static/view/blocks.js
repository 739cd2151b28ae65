// The rows stand in blocks, and the browser neither lays out nor paints a block that is out of view.
//
// It checks each such element in every frame, which would be too slow with one for each row.

import { element } from "../dom.js";

const BLOCK_ROWS = 40;

/** Make `rows` those of the list. A row that is in its place already stays, and keeps the focus. */
export function arrangeRows(list, rows) {
  const kept = new Set(rows);
  for (const block of [...list.children]) {
    for (const row of [...block.children]) if (!kept.has(row)) row.remove();
    if (!block.firstChild) block.remove();
  }
  rows.forEach((row, index) => {
    const previous = rows[index - 1];
    const nextBlock = previous ? previous.parentNode.nextSibling : list.firstChild;
    if (row === (previous?.nextSibling ?? nextBlock?.firstChild)) return;
    if (previous && (previous.nextSibling || previous.parentNode.childElementCount < BLOCK_ROWS)) previous.after(row);
    else list.insertBefore(element("div", {}, row), nextBlock);
  });
}
