// Tables sort at a click on a heading, keep their names in view, and are printed in parts if wide.

const collator = new Intl.Collator(undefined, { numeric: true });

// Text goes upwards first, and numbers downwards. Numbers go by the ranks of their unrounded
// values, which follow the first order of the `lines`. Empty cells, of rank 0, come last.
function sortBy(heading, lines) {
  const ranks = heading.dataset.ranks?.split(" ").map(Number);
  const previous = heading.getAttribute("aria-sort");
  const ascending = previous ? previous === "descending" : !ranks, sign = ascending ? 1 : -1;
  for (const other of heading.parentElement.cells) other.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", ascending ? "ascending" : "descending");

  const text = (i) => lines[i].cells[heading.cellIndex].textContent;
  const order = [...lines.keys()].sort((a, b) =>
    ranks ? !ranks[a] - !ranks[b] || sign * (ranks[a] - ranks[b]) : sign * collator.compare(text(a), text(b)),
  );
  const body = heading.closest("table").tBodies[0];
  body.replaceChildren();
  for (const i of order) body.append(lines[i]);
}

// Copies of a table that each have some of its columns; or none, if it fits a page.
function partsOf(table) {
  const numbers = [...table.tHead.lastElementChild.cells].map((cell) => cell.dataset.part);
  const count = Number(numbers.at(-1) ?? 0) + 1;
  return Array.from({ length: count > 1 ? count : 0 }, (_, number) => {
    const part = table.cloneNode(true), foreign = (own) => own !== undefined && Number(own) !== number;
    for (const row of part.rows) {
      const own = (cell, j) => (row.parentElement === part.tHead ? cell.dataset.part : numbers[j]);
      for (const cell of [...row.cells].filter((cell, j) => foreign(own(cell, j)))) cell.remove();
    }
    part.classList.add("part");
    part.querySelector(".title td").append(`, part ${number + 1}`);
    return part;
  });
}

const firstColumns = new ResizeObserver((entries) => {
  for (const { target, borderBoxSize } of entries) {
    target.closest("table").style.setProperty("--first", `${borderBoxSize[0].inlineSize}px`);
  }
});

for (const table of document.querySelectorAll("table")) {
  const lines = [...table.tBodies[0].rows], headings = table.querySelectorAll("[scope=col]");
  for (const heading of headings) heading.addEventListener("click", () => sortBy(heading, lines));
  firstColumns.observe(headings[0]);
}
