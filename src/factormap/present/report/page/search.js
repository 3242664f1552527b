// The search keeps the lines of tables, and the points of maps, that have all its words.

const search = document.getElementById("search");
const unaccented = (text) => text.normalize("NFD").replace(/\p{M}/gu, "").replaceAll("’", "'").toLowerCase();

function matcher() {
  const words = unaccented(search.value).split(/\s+/);
  return (text) => {
    const own = unaccented(text);
    return words.every((word) => own.includes(word));
  };
}

const searchable = [...document.querySelectorAll("tr[title]")].map((row) => {
  const cells = [...row.querySelectorAll("th")].map((cell) => cell.textContent);
  return { row, text: [row.title, ...cells].join(" ") };
});
let unfolded = [];

search.addEventListener("input", () => {
  const matches = matcher(), asked = search.value.trim();
  for (const { row, text } of searchable) row.hidden = !matches(text);
  const kept = searchable.map(({ row }) => row).filter((row) => !row.hidden);
  for (const listing of document.querySelectorAll(".listing")) {
    listing.hidden = !listing.querySelector("tbody tr:not([hidden])");
  }
  for (const details of unfolded) details.open = false;
  unfolded = asked ? kept.map((row) => row.closest("details:not([open])")).filter(Boolean) : [];
  for (const details of unfolded) details.open = true;
  document.getElementById("found").textContent = asked && `Lines that match “${asked}”: ${kept.length.toLocaleString("en")}`;
});
