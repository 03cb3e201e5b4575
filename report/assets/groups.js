// The table of groups. Each is a groupRow of page_groups.go.
const warnedOf = 1;

async function unpack(base64) {
  const bytes = Uint8Array.from(atob(base64), c => c.charCodeAt(0));
  const text = await new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).text();
  return text.split("\n").slice(0, -1).map(line => JSON.parse(line));
}

function drawSketch(cell, c) {
  const width = 120, height = 40, margin = 2;
  const svg = svgElement(cell, "svg", { width, height, viewBox: `0 0 ${width} ${height}`, "aria-hidden": true });
  const share = (a, v) => a.log ? Math.log(v / a.min) / Math.log(a.max / a.min) : (v - a.min) / (a.max - a.min);
  for (const l of c?.layers ?? [])
    if (l.mark === "dots" || l.mark === "line" || l.label === "Data")
      drawLayer(svg, l, x => margin + share(c.x, x) * (width - 2 * margin), y => height - margin - share(c.y, y) * (height - 2 * margin), 3);
}

// openGroup shows a group's own figure, intervals and warnings over the table.
function openGroup(g) {
  const dialog = document.querySelector("dialog"), body = dialog.querySelector("div");
  dialog.querySelector("h2").textContent = g.name;
  body.replaceChildren();
  g.messages.forEach((text, i) => element(body, "p", i > 0 ? "warning" : g.trouble > warnedOf ? "verdict" : "verdict good", text));
  if (g.table) {
    const table = element(element(body, "div", "scroll"), "table"), head = table.createTHead(), rows = table.createTBody();
    g.table.forEach((texts, i) => {
      const row = element(i ? rows : head, "tr");
      texts.forEach((text, k) => element(row, i && k ? "td" : "th", "", text));
    });
    offerCSV(table, () => toCSV(g.table));
  }
  dialog.showModal();
  if (g.chart) {
    const host = Object.assign(element(element(body, "figure", "large"), "div"), { role: "img", ariaLabel: "Data and fit" });
    host.dataset.zoom = "";
    showChart(host, g.chart);
  }
}

function addGroupRow(body, g) {
  const row = element(body, "tr"), name = Object.assign(element(row, "th"), { scope: "row" });
  element(name, "button", "", g.name).ariaHasPopup = "dialog";
  row.onclick = event => (event.target.tagName === "BUTTON" || getSelection().isCollapsed) && openGroup(g);
  drawSketch(element(row, "td"), g.chart);
  const status = element(row, "td", g.trouble ? "status" : "status good", data.troubles[g.trouble]);
  if (g.note) element(status, "small", "", " " + g.note);
  for (const text of g.cells) {
    const [value, error] = text.split(" ");
    const cell = element(row, "td", "", value);
    if (error) element(cell, "small", "", " ± " + error);
  }
}

function sortGroups(groups, column, sign) {
  const collator = new Intl.Collator("en", { numeric: true });
  const number = g => column === 0 ? Number(g.name) : column === 1 ? g.trouble : parseFloat(g.cells[column - 2]);
  // By a value, those that are of no use come last either way, as does what is not a number.
  const isLast = g => (column > 1 && g.trouble > warnedOf) + 2 * isNaN(number(g));
  groups.sort((a, b) => isLast(a) - isLast(b) || sign * (number(a) - number(b) || collator.compare(a.name, b.name)));
}

function showGroups(table, groups) {
  const pageSize = 100, [filter, status, more] = ["filter", "status", "more"].map(id => document.getElementById(id));
  let shown = pageSize;
  data.troubles.forEach((name, trouble) => groups.some(g => g.trouble === trouble) && status.add(new Option(name, trouble)));
  const matching = () => groups.filter(g =>
    (status.value === "" || g.trouble === +status.value) && `${g.name} ${g.note ?? ""}`.toLowerCase().includes(filter.value.toLowerCase()));
  const render = () => {
    const found = matching(), body = table.tBodies[0];
    body.replaceChildren();
    for (const g of found.slice(0, shown)) addGroupRow(body, g);
    document.getElementById("count").textContent = `${body.rows.length} of ${found.length} shown`;
    more.hidden = shown >= found.length;
  };
  const headings = [...table.querySelectorAll("thead button")];
  headings.forEach((heading, column) => heading.onclick = () => {
    const sign = heading.parentNode.ariaSort === "ascending" ? -1 : 1;
    for (const cell of table.tHead.rows[0].cells) cell.ariaSort = null;
    heading.parentNode.ariaSort = sign > 0 ? "ascending" : "descending";
    sortGroups(groups, column, sign);
    render();
  });
  offerCSV(table, () => {
    const names = headings.map(h => h.textContent), hasError = i => i < names.length - 4;
    const cells = g => g.cells.flatMap((text, i) => hasError(i) ? [...text.split(" "), ""].slice(0, 2) : text);
    return toCSV([
      [...names.slice(0, 2), ...names.slice(2).flatMap((name, i) => hasError(i) ? [name, name + " error"] : name), "Notes"],
      ...matching().map(g => [g.name, data.troubles[g.trouble], ...cells(g), g.note ?? ""]),
    ]);
  });
  // Going back, a browser may fill in the controls again without an event of theirs.
  filter.oninput = status.onchange = window.onpageshow = render;
  more.onclick = () => { shown *= 3; render(); };
  render();
}
