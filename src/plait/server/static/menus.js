// Menus: `details` elements that close after a choice, and that the arrow keys move through.

const MARGIN = 8; // pixels between a menu and the window's edge

for (const menu of document.querySelectorAll(".menu")) {
  const [summary, panel] = menu.children;
  document.addEventListener("click", (event) => {
    const isInside = event.composedPath().includes(menu);
    if (!menu.open || (isInside && !event.target.closest("button"))) return;
    if (panel.contains(document.activeElement)) summary.focus();
    menu.open = false;
  });
  menu.addEventListener("focusout", ({ relatedTarget }) => {
    if (relatedTarget && !menu.contains(relatedTarget)) menu.open = false;
  });
  menu.addEventListener("toggle", () => {
    panel.style.translate = "";
    panel.style.translate = `${Math.max(0, MARGIN - panel.getBoundingClientRect().left)}px`;
  });
  menu.addEventListener("keydown", (event) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (!menu.open || event.target.matches("input, select") || !(step || event.key === "Escape")) return;
    event.preventDefault();
    const items = [summary, ...panel.querySelectorAll("button:enabled:not([hidden])")];
    if (step) return items.at((items.indexOf(event.target) + step) % items.length).focus();
    menu.open = false;
    summary.focus();
  });
}
