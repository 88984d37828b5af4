// The page reads well without this. It adds saving, sorting, and the opening of folded sections.
for (const link of document.querySelectorAll("a[download]")) {
  link.href = link.closest("figure").querySelector("img").src;
}

// Open the section of the subject that a link names. Say whether it was folded.
function unfold(hash) {
  const target = document.getElementById(hash.slice(1));
  if (!target?.matches("article")) return false;
  const section = target.closest("details") ?? target.querySelector("details");
  const wasFolded = !section.open;
  section.open = true;
  return wasFolded;
}
function reveal() {
  if (unfold(location.hash)) document.getElementById(location.hash.slice(1)).scrollIntoView();
}
reveal();
addEventListener("hashchange", reveal);
// A click must not scroll: the browser has yet to note the place that Back returns to.
addEventListener("click", event => unfold(event.target.closest("a[href^='#']")?.hash ?? ""));

let folded = [];
addEventListener("beforeprint", () => {
  folded = [...document.querySelectorAll("details:not([open])")];
  for (const each of folded) each.open = true;
});
addEventListener("afterprint", () => {
  for (const each of folded) each.open = false;
});

const collator = new Intl.Collator("en", { numeric: true });
for (const heading of document.querySelectorAll(".sortable th")) {
  heading.addEventListener("click", () => {
    const table = heading.closest("table"), body = table.tBodies[0];
    const isScrolledPast = table.getBoundingClientRect().top < 0;
    const sign = heading.getAttribute("aria-sort") === "ascending" ? -1 : 1;
    const text = row => row.cells[heading.cellIndex].textContent;
    for (const other of heading.parentNode.cells) other.removeAttribute("aria-sort");
    heading.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
    body.append(...[...body.rows].sort((a, b) => sign * collator.compare(text(a), text(b))));
    if (isScrolledPast) table.scrollIntoView();
  });
}
