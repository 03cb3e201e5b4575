"use strict";
// Draws the charts and the table of groups from the JSON in the page. Users' text only ever goes into textContent or onto a canvas.
const data = JSON.parse(document.getElementById("data").textContent);
const font = "12px system-ui, sans-serif";
const css = color => "#" + color.toString(16).padStart(6, "0");
const resizers = [];

function element(parent, tag, className, text) {
  const e = parent.appendChild(document.createElement(tag));
  if (className) e.className = className;
  if (text !== undefined) e.textContent = text;
  return e;
}

function tickText(v, step) {
  if (v === null) return "";
  if (Math.abs(v) < step * 1e-6) return "0";
  const power = n => Math.floor(Math.log10(Math.abs(n)) + 1e-9);
  const text = Math.abs(v) < 1e-3 || step >= 1e5
    ? v.toExponential(Math.min(Math.max(power(v) - power(step), 0), 16)).replace("+", "")
    : v.toFixed(Math.min(Math.max(-power(step), 0), 20));
  return text.replaceAll("-", "−");
}

function axisOptions(a, vertical, labelled) {
  const stroke = "#57606a";
  const o = {
    font, labelFont: font, stroke: "#1f2328", gap: 3, labelSize: 20,
    grid: { show: false }, border: { show: true, stroke, width: 1 }, ticks: { stroke, width: 1, size: 4 },
    size: labelled ? 24 : 8,
    space: (u, i, min, max, room) => vertical ? Math.min(Math.max(room / 6, 16), 30) : Math.max(room / 12, 14 + 8 * Math.max(...[min, max].map(v => tickText(v, (max - min) / 12).length))),
    values: (u, splits, i, space, step) => splits.map(v => !labelled ? "" : v === a.zero ? "0" : tickText(v, !a.log ? step : splits.at(-1) < 3 * splits[0] ? splits[1] - splits[0] || v : v)),
  };
  if (labelled && a.label) o.label = a.label;
  // Steps of 1, 2 and 5 at the size of the data, however large or small that is.
  const first = Math.floor(Math.log10(a.max - a.min)) - 7;
  o.incrs = Array.from({ length: 30 }, (_, i) => +`${[1, 2, 5][i % 3]}e${first + Math.floor(i / 3)}`).filter(s => !a.whole || s >= 1);
  o.splits = (u, i, min, max, step) => {
    const splits = [];
    if (!a.log || max < 3 * min) {
      if (a.log) step = 10 ** Math.floor(Math.log10((max - min) / 2));
      for (let k = Math.ceil(min / step); k * step <= max && splits.length < 50; k++) splits.push(k * step);
      return splits;
    }
    const decades = Math.log10(max) - Math.log10(min);
    const room = vertical ? u.height / 40 : u.width / 70;
    const every = Math.ceil(decades / room);
    for (let p = Math.floor(Math.log10(min)); p <= Math.log10(max); p++)
      for (const m of decades < 1 ? [1, 2, 3, 4, 5, 6, 7, 8, 9] : decades < 2 ? [1, 2, 5] : [1]) {
        const v = +`${m}e${p}`;
        if (v >= min && v <= max && (v === a.zero || p % every === 0 && !(v < 9.9 * a.zero))) splits.push(v);
      }
    return splits;
  };
  o.filter = (u, splits) => splits;
  return o;
}

// uPlot wants one sorted x for all series. A series is undefined at the others' x, and null at a gap of its own.
function align(layers) {
  const cells = layers.flatMap((l, layer) => (l.x ?? []).map((x, i) => ({ x, layer, i }))).filter(c => c.x !== null).sort((a, b) => a.x - b.x);
  const column = (layer, values) => cells.map(c => c.layer === layer ? values[c.i] : undefined);
  return { x: cells.map(c => c.x), column };
}

function drawChart(host, c, height, labelX, gutter) {
  const { x, column } = align(c.layers);
  const columns = [x], series = [{}];
  const none = { show: false };
  c.layers.forEach((l, i) => {
    const color = css(l.color);
    columns.push(column(i, l.y));
    if (l.mark === "dots") {
      const size = Math.min(Math.max(26 / Math.cbrt(l.x.length), 2), 6);
      series.push({ paths: () => null, points: { show: true, size, width: 0, fill: color, stroke: color } });
    } else if (!l.top) {
      series.push({ stroke: color, width: l.mark === "line" ? 2 : 1, dash: l.mark === "dashes" ? [5 * devicePixelRatio, 4 * devicePixelRatio] : [], points: none, pxAlign: 0 });
    } else {
      // A band or whiskers is drawn whole with its second series, so that layers keep their order.
      columns.push(column(i, l.top));
      const paths = u => {
        const path = new Path2D(), px = k => u.valToPos(l.x[k], "x", true), py = v => Math.min(Math.max(u.valToPos(v, "y", true), -1e5), 1e5);
        l.x.forEach((_, k) => {
          const whole = j => j >= 0 && l.y[j] != null && l.top[j] != null;
          if (!whole(k)) return;
          if (l.mark === "whiskers") {
            path.moveTo(px(k), py(l.y[k]));
            path.lineTo(px(k), py(l.top[k]));
            return;
          }
          path[whole(k - 1) ? "lineTo" : "moveTo"](px(k), py(l.y[k]));
          if (!whole(k + 1)) for (let j = k; whole(j); j--) path.lineTo(px(j), py(l.top[j]));
        });
        return l.mark === "band" ? { fill: path, stroke: null, flags: 0 } : { stroke: path, flags: 0 };
      };
      series.push({ paths: () => null, points: none }, { paths, points: none, width: 1, ...(l.mark === "band" ? { fill: color } : { stroke: color }) });
    }
  });
  const zoomable = "zoom" in host.dataset;
  const yRange = (u, low, high) => {
    if (!u.zoomed || c.y.log || !(low < high)) return [c.y.min, c.y.max];
    return [Math.max(low - (high - low) / 20, c.y.min), Math.min(high + (high - low) / 20, c.y.max)];
  };
  const y = axisOptions(c.y, true, true);
  y.size = gutter;
  const u = new uPlot({
    width: host.clientWidth, height, series, legend: none, padding: [8, 14, 0, 0],
    cursor: { show: zoomable, y: false, points: none, drag: { x: true, setScale: false }, bind: { dblclick: () => null } },
    scales: {
      x: { time: false, distr: c.x.log ? 3 : 1, range: u => u.zoomed ?? [c.x.min, c.x.max] },
      y: { distr: c.y.log ? 3 : 1, range: yRange },
    },
    axes: [axisOptions(c.x, false, labelX), y],
  }, columns, host);
  resizers.push(() => u.width !== host.clientWidth && u.batch(() => u.setSize({ width: host.clientWidth, height })));
  return u;
}

function addZoom(host, c, linked) {
  const [to, from] = c.x.log ? [Math.log, Math.exp] : [v => v, v => v];
  const first = to(c.x.min), last = to(c.x.max);
  const bar = element(host.parentNode.querySelector(".legend"), "span", "tools");
  const readout = element(bar, "output");
  const show = (low, high) => {
    const width = Math.min(Math.max(high - low, (last - first) / 1e4), last - first);
    low = Math.min(Math.max(low, first), last - width);
    for (const u of linked) {
      u.zoomed = width < last - first ? [from(low), from(low + width)] : null;
      const [min, max] = u.zoomed ?? [c.x.min, c.x.max];
      u.setScale("x", { min, max });
    }
  };
  const move = (left, right) => {
    const low = to(linked[0].scales.x.min), high = to(linked[0].scales.x.max);
    show(low + left * (high - low), high + right * (high - low));
  };
  for (const [sign, name, act] of [
    ["+", "Zoom in", () => move(0.25, -0.25)], ["−", "Zoom out", () => move(-0.5, 0.5)],
    ["←", "Move left", () => move(-0.4, -0.4)], ["→", "Move right", () => move(0.4, 0.4)], ["Reset", "Show all", () => show(first, last)],
  ]) Object.assign(element(bar, "button", "", sign), { title: name, ariaLabel: name, onclick: act });
  for (const u of linked) {
    u.over.ondblclick = () => show(first, last);
    u.hooks.setSelect = [() => {
      const { left, width } = u.select;
      if (width > 3) show(to(u.posToVal(left, "x")), to(u.posToVal(left + width, "x")));
      u.setSelect({ width: 0, height: 0 }, false);
    }];
    u.hooks.setCursor = [() => {
      const read = (at, scale) => tickText(u.posToVal(at, scale), Math.abs(u.posToVal(at + 1, scale) - u.posToVal(at, scale)));
      readout.textContent = u.cursor.left < 0 ? "" : `${read(u.cursor.left, "x")}, ${read(u.cursor.top, "y")}`;
    }];
  }
}

// The room that a y axis's numbers need.
function gutterFor(a) {
  const step = (a.max - a.min) / 12;
  return 12 + 7 * Math.max(3, ...[a.min, a.max].map(v => tickText(v, a.log ? v : step).length));
}

for (const host of document.querySelectorAll("[data-chart]")) {
  const c = data.charts[host.dataset.chart];
  const height = parseInt(getComputedStyle(host).getPropertyValue("--height"));
  const gutter = Math.max(gutterFor(c.y), c.below ? gutterFor(c.below.y) : 0);
  const linked = [drawChart(host, c, height, !c.below, gutter)];
  if (c.below) linked.push(drawChart(host, c.below, 150, true, gutter));
  host.plots = linked;
  if ("zoom" in host.dataset) addZoom(host, c, linked);
}

// A sketch is the bytes x, y of each dot, and of each point of the curve.
function drawSketch(cell, group) {
  const pairs = text => {
    const bytes = [...atob(text ?? "")].map(c => c.charCodeAt(0));
    return bytes.flatMap((x, i) => i % 2 ? [] : `${2 + x * 116 / 255} ${38 - bytes[i + 1] * 36 / 255}`);
  };
  const svg = cell.appendChild(document.getElementById("sketch").content.firstElementChild.cloneNode(true));
  svg.querySelector(".dots").setAttribute("d", pairs(group.dots).map(p => `M${p}h0`).join(""));
  svg.querySelector(".curve").setAttribute("d", pairs(group.curve).map((p, i) => (i ? "L" : "M") + p).join(""));
}

function showGroups(table, groups) {
  const pageSize = 100, filter = document.getElementById("filter"), more = document.getElementById("more");
  let shown = pageSize;
  const render = () => {
    const wanted = filter.value.toLowerCase();
    const matching = groups.filter(g => `${g.cells[0]} ${g.cells[1]} ${g.note ?? ""}`.toLowerCase().includes(wanted));
    const body = table.tBodies[0];
    body.replaceChildren();
    for (const g of matching.slice(0, shown)) {
      const row = element(body, "tr");
      element(row, "th", "", g.cells[0]).scope = "row";
      drawSketch(element(row, "td"), g);
      const status = element(row, "td", "status " + g.cells[1], g.cells[1]);
      if (g.note) element(status, "small", "", g.note);
      for (const text of g.cells.slice(2)) {
        const [value, error] = text.split(" ");
        const cell = element(row, "td", "", value);
        if (error) element(cell, "small", "", "± " + error);
      }
    }
    document.getElementById("count").textContent = `${body.rows.length} of ${matching.length} shown`;
    more.hidden = shown >= matching.length;
  };
  const collator = new Intl.Collator("en", { numeric: true });
  table.querySelectorAll("thead button").forEach((button, column) => button.onclick = () => {
    const sign = button.parentNode.ariaSort === "ascending" ? -1 : 1;
    for (const head of table.tHead.rows[0].cells) head.ariaSort = null;
    button.parentNode.ariaSort = sign > 0 ? "ascending" : "descending";
    const number = g => column < 2 ? Number(g.cells[column]) : parseFloat(g.cells[column]);
    // What is not a number comes last either way.
    groups.sort((a, b) => isNaN(number(a)) - isNaN(number(b)) || sign * (number(a) - number(b) || collator.compare(a.cells[column] ?? "", b.cells[column] ?? "")));
    render();
  });
  filter.oninput = render;
  more.onclick = () => { shown *= 3; render(); };
  render();
}
if (data.groups) showGroups(document.getElementById("groups"), data.groups);

const resize = () => resizers.forEach(r => r());
addEventListener("resize", resize);
// Canvases do not reflow, so they are drawn again at the width of paper.
addEventListener("beforeprint", () => { document.body.classList.add("paper"); resize(); });
addEventListener("afterprint", () => { document.body.classList.remove("paper"); resize(); });
resize();
