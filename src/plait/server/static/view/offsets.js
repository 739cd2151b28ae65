// Between places in the DOM, and offsets in the text of an element.

/** A place before the element gives 0, and one after it gives the text's length. */
export function offsetOf(element, node, offset) {
  const range = new Range();
  range.selectNodeContents(element);
  const side = range.comparePoint(node, offset);
  if (side < 0) return 0;
  if (side === 0) range.setEnd(node, offset);
  return range.toString().length;
}

/** As [node, offset]. */
export function pointAt(element, offset) {
  const walker = document.createTreeWalker(element, NodeFilter.SHOW_TEXT);
  while (walker.nextNode()) {
    if (offset <= walker.currentNode.length) return [walker.currentNode, offset];
    offset -= walker.currentNode.length;
  }
  return [element, element.childNodes.length];
}

/** Call `redraw`, which replaces the element's children, and put back the selection that was in it. */
export function keepingSelection(element, redraw) {
  if (!element.isConnected) return redraw();
  const selection = getSelection();
  const ends = [[selection.anchorNode, selection.anchorOffset], [selection.focusNode, selection.focusOffset]];
  const offsets = ends.map((end) => (element.contains(end[0]) ? offsetOf(element, ...end) : undefined));
  // Setting the selection would take the focus from a control that has it.
  const isInUse = document.activeElement?.closest("#segments");
  redraw();
  if (!isInUse || offsets.every((offset) => offset === undefined)) return;
  selection.setBaseAndExtent(...ends.flatMap((end, i) => (offsets[i] === undefined ? end : pointAt(element, offsets[i]))));
}
