"use strict";

const phone = matchMedia("(max-width: 640px)");

function drawCharts() {
  for (const place of document.querySelectorAll(".chart")) {
    const { data, layout, narrow } = JSON.parse(place.nextElementSibling.textContent);
    const fitted = phone.matches ? { ...layout, ...narrow } : layout;
    place.style.height = `${fitted.height}px`;
    delete fitted.height; // With a height of its own, a chart stops following the window's width.
    Plotly.newPlot(place, data, fitted, { displayModeBar: false, responsive: true, typesetMath: false });
  }
}

function sortBy(heading) {
  const body = heading.closest("table").tBodies[0];
  const direction = heading.ariaSort === "ascending" ? -1 : 1;
  for (const other of heading.parentElement.cells) other.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", direction > 0 ? "ascending" : "descending");

  const alphabet = new Intl.Collator("en", { numeric: true });
  const cell = (row) => row.cells[heading.cellIndex];
  const byText = (a, b) => direction * alphabet.compare(cell(a).textContent, cell(b).textContent);
  const byNumber = (a, b) => {
    const [left, right] = [cell(a).dataset.value, cell(b).dataset.value];
    return left && right ? direction * (left - right) : !left - !right; // An undefined figure comes last.
  };
  for (const row of [...body.rows].sort(heading.classList.contains("text") ? byText : byNumber)) body.append(row);
}

function filterBy(box) {
  const wanted = box.value.toLowerCase();
  for (const row of box.parentElement.querySelector("tbody").rows) {
    row.hidden = !row.cells[0].textContent.toLowerCase().includes(wanted);
  }
}

for (const heading of document.querySelectorAll("th")) heading.addEventListener("click", () => sortBy(heading));
for (const box of document.querySelectorAll("input[type=search]")) box.addEventListener("input", () => filterBy(box));
phone.addEventListener("change", drawCharts);
drawCharts();
