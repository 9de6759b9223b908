const body = document.querySelector("#students tbody");
const headers = [...document.querySelectorAll("#students th")];
const search = document.getElementById("search");
const more = document.getElementById("more");
const collator = new Intl.Collator(undefined, { numeric: true });
// Laying out thousands of rows takes a second. Sorting and searching still cover them all.
let limit = 400;

const plain = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();
const rows = [...body.rows].map((row) => {
  const cells = [...row.cells].slice(0, -1).map((cell) => cell.textContent);
  const codes = row.dataset.codes.split(" ").map(plain);
  return { row, codes, text: plain(`${cells.join(" ")} ${row.dataset.email}`) };
});
const knownCodes = new Set(rows.flatMap(({ codes }) => codes));

// The search and the order are kept with the page's entry in the history, for Back and Reload.
function remember() {
  const sorted = headers.find((header) => header.ariaSort);
  const state = { search: search.value, column: sorted?.cellIndex, order: sorted?.ariaSort, all: limit === Infinity };
  history.replaceState(state, "");
}

function restore() {
  const state = history.state ?? {};
  search.value = state.search ?? "";
  if (state.all) limit = Infinity;
  if (state.order) sortBy(headers[state.column], state.order);
  else filter();
}

function filter() {
  // A word such as :nan matches only that code, so that the count agrees with its bar.
  const words = plain(search.value).split(/\s+/).filter(Boolean);
  let shown = 0;
  for (const { row, text, codes } of rows) {
    const fits = words.every((word) => (knownCodes.has(word) ? codes : text).includes(word));
    if (fits) shown += 1;
    row.hidden = !fits || shown > limit;
  }
  more.hidden = shown <= limit;
  more.textContent = `Show the other ${shown - limit}`;
  document.getElementById("shown").textContent = shown < rows.length ? `${shown} of ${rows.length}` : shown;
  remember();
}

function sortBy(header, order) {
  const direction = order === "ascending" ? 1 : -1;
  for (const other of headers) other.ariaSort = null;
  header.ariaSort = order;
  const compare = header.classList.contains("number") ? (a, b) => a - b : collator.compare;
  for (const each of rows) {
    const cell = each.row.cells[header.cellIndex];
    each.key = cell.dataset.sort ?? cell.textContent.trim();
  }
  // Having no score is not having the lowest: empty cells go last in both directions.
  rows.sort((a, b) => (a.key && b.key ? direction * compare(a.key, b.key) : !a.key - !b.key));
  body.replaceChildren();
  filter();
  body.append(...rows.map(({ row }) => row));
}

for (const header of headers) {
  header.querySelector("button")?.addEventListener("click", () => {
    sortBy(header, header.ariaSort === "ascending" ? "descending" : "ascending");
  });
}
for (const lesson of document.querySelectorAll(".lesson")) {
  lesson.addEventListener("click", () => {
    search.value = lesson.dataset.finding;
    filter();
    document.getElementById("students").scrollIntoView();
  });
}
more.addEventListener("click", () => {
  limit = Infinity;
  filter();
});
search.addEventListener("input", filter);
// A link within the page makes a new entry, which starts without a state.
addEventListener("hashchange", remember);
restore();
