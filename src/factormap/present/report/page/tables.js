// A click on a heading sorts its table: text upwards first, numbers downwards first.

const collator = new Intl.Collator(undefined, { numeric: true });

function sortBy(heading) {
  const isText = heading.classList.contains("text");
  const previous = heading.getAttribute("aria-sort");
  const ascending = previous ? previous === "descending" : isText;
  for (const other of heading.parentElement.cells) other.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", ascending ? "ascending" : "descending");

  const body = heading.closest("table").tBodies[0];
  const keyed = [...body.rows].map((row) => {
    const text = row.cells[heading.cellIndex].textContent;
    return { row, text, number: text.startsWith("<") ? 0 : parseFloat(text.replaceAll(",", "")) };
  });
  const sign = ascending ? 1 : -1;
  keyed.sort((a, b) =>
    isText
      ? sign * collator.compare(a.text, b.text)
      : isNaN(a.number) - isNaN(b.number) || sign * (a.number - b.number),
  );
  body.replaceChildren();
  for (const { row } of keyed) body.append(row);
}

for (const heading of document.querySelectorAll("thead th")) {
  heading.addEventListener("click", () => sortBy(heading));
}
