// Saves figures as SVG, and tables as CSV.
function save(name, type, text) {
  const href = URL.createObjectURL(new Blob([text], { type }));
  Object.assign(document.createElement("a"), { href, download: name }).click();
}

function offerCSV(table, text) {
  const bar = element(document.body, "div", "tools");
  table.parentNode.after(bar);
  button(bar, "CSV", "Save the table as CSV", () => save("table.csv", "text/csv", text()));
}

function toCSV(rows) {
  const cell = text => {
    const plain = text.replace(/^−/, "-");
    if (/^-?[\d.]+(e[-+]?\d+)?$/.test(plain)) return plain;
    // A spreadsheet would run text that starts as a formula does.
    return `"${text.replace(/^[=+\-@\t\r]/, "'$&").replaceAll('"', '""')}"`;
  };
  return rows.map(row => row.map(cell).join(",") + "\n").join("");
}

function svgElement(parent, tag, attributes, text) {
  const e = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const name in attributes) e.setAttribute(name, attributes[name]);
  if (text !== undefined) e.textContent = text.replace(/[\0-\x1f]/g, " ");
  return parent ? parent.appendChild(e) : e;
}

// drawLayer adds one path, given where each x and y lies.
function drawLayer(parent, l, px, py, dot) {
  const isWhole = k => l.x[k] != null && l.y[k] != null && (!l.top || l.top[k] != null);
  const at = (k, values) => `${px(l.x[k]).toFixed(2)} ${Math.min(Math.max(py(values[k]), -1e5), 1e5).toFixed(2)}`;
  let d = "";
  for (let k = 0; k < (l.x ?? []).length; k++) {
    if (!isWhole(k)) continue;
    if (l.mark === "dots") d += `M${at(k, l.y)}h0`;
    else if (l.mark === "whiskers") d += `M${at(k, l.y)}L${at(k, l.top)}`;
    else d += (isWhole(k - 1) ? "L" : "M") + at(k, l.y);
    if (l.mark === "band" && !isWhole(k + 1)) for (let j = k; isWhole(j); j--) d += "L" + at(j, l.top);
  }
  const color = css(l.color), isBand = l.mark === "band";
  svgElement(parent, "path", {
    d, class: l.mark, fill: isBand ? color : "none", stroke: isBand ? "none" : color, "stroke-linecap": "round",
    "stroke-width": { dots: dot, line: dot / 3 + 0.3 }[l.mark] ?? 1, "stroke-dasharray": l.mark === "dashes" ? "5 4" : "none",
  });
}

// toSVG draws some plots, one under another, as they are now zoomed.
function toSVG(plots) {
  const line = 18, width = plots[0].width, svg = svgElement(null, "svg", { "font-family": "Arial, Helvetica, sans-serif", "font-size": 12 });
  svgElement(svg, "rect", { width: "100%", height: "100%", fill: "white" });
  let x = line, y = line;
  for (const l of legendOf(plots[0].chart)) {
    const room = 40 + 6.5 * l.label.length;
    if (x + room > width) [x, y] = [line, y + line];
    drawLayer(svg, { ...l, x: l.mark === "dots" ? [x + 8] : [x, x + 16], y: l.top ? [y, y] : [y - 4, y - 4], top: l.top && [y - 8, y - 8] }, v => v, v => v, 5);
    svgElement(svg, "text", { x: x + 22, y }, l.label);
    x += room;
  }
  for (const u of plots) {
    const { offsetLeft: left, offsetTop: top, offsetWidth: wide, offsetHeight: high } = u.over;
    const px = v => u.valToPos(v, "x"), py = v => u.valToPos(v, "y");
    const frame = svgElement(svg, "g", { transform: `translate(${left} ${y + top})` });
    const area = svgElement(frame, "svg", { width: wide, height: high });
    for (const l of u.chart.layers) drawLayer(area, l, px, py, l.mark === "dots" ? dotSize(l) : 5);
    const [across, up] = u.ticks, label = (attributes, text) => svgElement(frame, "text", { "text-anchor": "middle", ...attributes }, text);
    const d = `M0 0V${high}H${wide}` + across.map(t => `M${px(t.value)} ${high}v4`).join("") + up.map(t => `M0 ${py(t.value)}h-4`).join("");
    svgElement(frame, "path", { d, fill: "none", stroke: "#57606a" });
    for (const t of across) label({ x: px(t.value), y: high + line }, t.text);
    for (const t of up) label({ x: -7, y: py(t.value) + 4, "text-anchor": "end" }, t.text);
    label({ x: wide / 2, y: high + 2 * line }, u.axes[0].label ?? "");
    label({ transform: `translate(${14 - left} ${high / 2}) rotate(-90)` }, u.chart.y.label);
    y += u.height;
  }
  svg.setAttribute("viewBox", `0 0 ${width} ${y}`);
  return new XMLSerializer().serializeToString(svg);
}
