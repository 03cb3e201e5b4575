// Fills the page from its JSON. Users' text only ever goes into textContent, or onto a canvas.
const data = JSON.parse(document.getElementById("data").textContent);

function element(parent, tag, className, text) {
  const e = parent.appendChild(document.createElement(tag));
  if (className) e.className = className;
  if (text !== undefined) e.textContent = text;
  return e;
}

function button(parent, text, name, onclick) {
  return Object.assign(element(parent, "button", "", text), { title: name, ariaLabel: name, onclick });
}

for (const host of document.querySelectorAll("[data-chart]")) showChart(host, data.charts[host.dataset.chart]);
for (const table of document.querySelectorAll("table:not(#groups)"))
  offerCSV(table, () => table.dataset.exact ?? toCSV([...table.rows].map(row => [...row.cells].map(cell => cell.textContent))));
window.ready = data.groups && unpack(data.groups).then(groups => showGroups(document.getElementById("groups"), groups));

addEventListener("resize", resizeCharts);
// Canvases do not reflow, so they are drawn again at the width of paper. A table that is wider than that shrinks.
addEventListener("beforeprint", () => {
  document.body.classList.add("paper");
  for (const table of document.querySelectorAll("table")) table.style.zoom = Math.min(1, table.parentNode.clientWidth / (table.offsetWidth + 10));
  resizeCharts();
});
addEventListener("afterprint", () => {
  document.body.classList.remove("paper");
  for (const table of document.querySelectorAll("table")) table.style.zoom = "";
  resizeCharts();
});
resizeCharts();
