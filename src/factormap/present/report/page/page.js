// Draws each figure at the width of the screen, and lays the whole page out for paper.

const PAPER = 675, PRINTED = 0.78; // the width of A4 within its margins, and the figures' scale on it
const root = document.documentElement.style;
root.setProperty("--size", `${FONT.size}px`);
root.setProperty("--printed", PRINTED);
root.setProperty("--title", `"${CSS.escape(linesOf(document.title, 100)[0])}"`);
document.head.append(made("style", {}, HALO));

const figures = [...document.querySelectorAll("figure")].map((element) => {
  const Chart = { scree: Scree, dendrogram: Dendrogram }[element.className];
  if (Chart) return new Chart(element, data.charts[element.className]);
  const map = data.maps.find(({ title }) => title === element.querySelector("h3").textContent);
  return new (map.distances ? RowMap : PointMap)(element, map);
});

let restore = null;

function fitScreen() {
  if (!restore) for (const figure of figures) figure.resize(figure.element.clientWidth);
}

new ResizeObserver(() => requestAnimationFrame(fitScreen)).observe(document.querySelector("header"));

addEventListener("beforeprint", () => {
  if (restore) return;
  const closed = document.querySelectorAll("details:not([open])");
  for (const details of closed) details.open = true;
  for (const table of document.querySelectorAll("table")) table.after(...partsOf(table));
  for (const figure of figures) figure.resize(Math.floor(PAPER / PRINTED));
  restore = () => {
    for (const details of closed) details.open = false;
    for (const part of document.querySelectorAll(".part")) part.remove();
  };
});

addEventListener("afterprint", () => {
  restore?.();
  restore = null;
  requestAnimationFrame(fitScreen);
});
