// Draws charts with uPlot.
const font = "12px system-ui, sans-serif";
const css = color => "#" + color.toString(16).padStart(6, "0");

function tickText(v, step) {
  if (v === null) return "";
  if (Math.abs(v) < step * 1e-6) return "0";
  const power = n => Math.floor(Math.log10(Math.abs(n)) + 1e-9);
  const text = Math.abs(v) < 1e-3 || step >= 1e5
    ? v.toExponential(Math.min(Math.max(power(v) - power(step), 0), 16)).replace("+", "")
    : v.toFixed(Math.min(Math.max(-power(step), 0), 20));
  return text.replaceAll("-", "−");
}

function decadeTicks(a, min, max, room) {
  const decades = Math.log10(max) - Math.log10(min), every = Math.ceil(decades / Math.max(room, 3)), ticks = [];
  for (let p = Math.floor(Math.log10(min)); p <= Math.log10(max); p++)
    for (const m of decades < 2 ? [1, 2, 5] : [1]) {
      const v = +`${m}e${p}`;
      if (v >= min && v <= max && (v === a.zero || p % every === 0 && !(v < 9.9 * a.zero))) ticks.push(v);
    }
  return ticks;
}

function axisOptions(a, vertical, labelled) {
  const stroke = "#57606a";
  const o = {
    font, labelFont: font, stroke: "#1f2328", gap: 3, labelSize: 20,
    grid: { show: false }, border: { show: true, stroke, width: 1 }, ticks: { stroke, width: 1, size: 4 },
    size: labelled ? 24 : 8,
    // These let any axis pass uPlot's own choice of a step, which fails on very small numbers.
    space: 0, incrs: [1],
    values: (u, splits, i) => {
      const isEven = !a.log || splits.at(-1) < 3 * splits[0];
      const texts = splits.map(v => !labelled ? "" : v === a.zero ? "0" : tickText(v, isEven ? splits[1] - splits[0] || v : v));
      (u.ticks ??= [])[i] = splits.map((value, k) => ({ value, text: texts[k] }));
      return texts;
    },
  };
  if (labelled && a.label) o.label = a.label;
  // Steps of 1, 2 and 5 at the size of the data, however large or small that is.
  const first = Math.floor(Math.log10(a.max - a.min)) - 7;
  const steps = Array.from({ length: 30 }, (_, i) => +`${[1, 2, 5][i % 3]}e${first + Math.floor(i / 3)}`).filter(s => !a.whole || s >= 1);
  o.splits = (u, i, min, max) => {
    const room = u.bbox[vertical ? "height" : "width"] / devicePixelRatio;
    const space = vertical ? Math.min(Math.max(room / 6, 16), 30) : Math.max(room / 12, 14 + 8 * Math.max(...[min, max].map(v => tickText(v, (max - min) / 12).length)));
    const roomy = steps.find(step => step / (max - min) * room >= space) ?? Infinity;
    const decades = a.log && max >= 3 * min ? decadeTicks(a, min, max, vertical ? u.height / 40 : u.width / 70) : [];
    if (decades.length > 1) return decades;
    // However little room there is, an axis needs two ticks to be read.
    for (const finer of steps.filter(step => step <= roomy).reverse()) {
      const splits = [];
      for (let k = Math.ceil(min / finer); k * finer <= max && splits.length < 50; k++) splits.push(k * finer);
      if (splits.length > 1) return splits;
    }
    return [min, max];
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

const dotSize = layer => Math.min(Math.max(26 / Math.cbrt(layer.x.length), 2), 6);

function drawChart(host, c, height, labelX, gutter) {
  const { x, column } = align(c.layers);
  const columns = [x], series = [{}];
  const none = { show: false };
  c.layers.forEach((l, i) => {
    const color = css(l.color);
    columns.push(column(i, l.y));
    if (l.mark === "dots") {
      series.push({ paths: () => null, points: { show: true, size: dotSize(l), width: 0, fill: color, stroke: color } });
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
    cursor: { show: zoomable, x: false, y: false, points: none, drag: { x: true, setScale: false }, bind: { dblclick: () => null } },
    scales: {
      x: { time: false, distr: c.x.log ? 3 : 1, range: u => u.zoomed ?? [c.x.min, c.x.max] },
      y: { distr: c.y.log ? 3 : 1, range: yRange },
    },
    axes: [axisOptions(c.x, false, labelX), y],
  }, columns, host);
  u.chart = c;
  addPointer(u);
  return u;
}

function addZoom(bar, c, linked) {
  const [to, from] = c.x.log ? [Math.log, Math.exp] : [v => v, v => v];
  const first = to(c.x.min), last = to(c.x.max);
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
  ]) button(bar, sign, name, act);
  for (const u of linked) {
    u.over.ondblclick = () => show(first, last);
    u.hooks.setSelect = [() => {
      const { left, width } = u.select;
      if (width > 3) show(to(u.posToVal(left, "x")), to(u.posToVal(left + width, "x")));
      u.setSelect({ width: 0, height: 0 }, false);
    }];
  }
}

// The room that a y axis's numbers need.
function gutterFor(a) {
  const step = (a.max - a.min) / 12;
  return 12 + 7 * Math.max(3, ...[a.min, a.max].map(v => tickText(v, a.log ? v : step).length));
}

// addPointer marks the dot nearest to the pointer, and gives its values.
function addPointer(u) {
  const reach = 24, c = u.chart;
  const marker = element(u.over, "span", "marker"), readout = element(u.over, "output");
  const spell = (v, a) => v === a.zero ? 0 : v;
  const point = event => {
    const box = u.over.getBoundingClientRect();
    let nearest = null, least = reach;
    for (const l of event.type === "pointerleave" ? [] : c.layers.filter(l => l.mark === "dots"))
      l.x.forEach((x, i) => {
        if (x === null || l.y[i] === null) return;
        const left = u.valToPos(x, "x"), top = u.valToPos(l.y[i], "y");
        const distance = Math.hypot(box.left + left - event.clientX, box.top + top - event.clientY);
        if (distance < least) [nearest, least] = [{ left, top, x, y: l.y[i], line: l.lines?.[i] }, distance];
      });
    marker.hidden = !nearest;
    readout.textContent = !nearest ? "" : `${nearest.line ? `Line ${nearest.line}: ` : ""}${spell(nearest.x, c.x)}, ${spell(nearest.y, c.y)}`;
    if (nearest) marker.style.translate = `${nearest.left}px ${nearest.top}px`;
  };
  marker.hidden = true;
  u.over.onpointermove = u.over.onpointerdown = point;
  u.over.onpointerleave = event => event.pointerType === "touch" || point(event);
}

// The first layer of each label, with dots and lines ahead of bands.
function legendOf(c) {
  const rank = l => ({ dots: 0, line: 1, band: 3 })[l.mark] ?? 2;
  return c.layers.filter((l, i) => l.label && c.layers.findIndex(other => other.label === l.label) === i).sort((a, b) => rank(a) - rank(b));
}

// uPlot draws nothing across an x range under 1e-16, so such a chart gets a smaller unit.
function magnify(c) {
  const power = Math.floor(Math.log10(c.x.max - c.x.min)), scale = v => v === null ? v : +(v / 10 ** power).toPrecision(15);
  if (power > -12) return;
  for (const part of c.below ? [c, c.below] : [c]) {
    part.x = { ...part.x, label: `${part.x.label} / 1e${power}`, min: scale(part.x.min), max: scale(part.x.max), zero: part.x.zero && scale(part.x.zero) };
    for (const l of part.layers) l.x = l.x?.map(scale);
  }
}

// showChart fills a figure's host with a chart, and puts its legend and buttons above that.
function showChart(host, c) {
  magnify(c);
  const height = parseInt(getComputedStyle(host).getPropertyValue("--height"));
  const gutter = Math.max(gutterFor(c.y), c.below ? gutterFor(c.below.y) : 0);
  host.plots = [drawChart(host, c, height, !c.below, gutter)];
  if (c.below) host.plots.push(drawChart(host, c.below, 150, true, gutter));
  const legend = element(host.parentNode, "div", "legend");
  host.before(legend);
  for (const l of legendOf(c)) {
    const entry = element(legend, "span");
    element(entry, "i", l.mark).style.color = css(l.color);
    entry.append(l.label);
  }
  const bar = element(legend, "span", "tools");
  if ("zoom" in host.dataset) addZoom(bar, c, host.plots);
  button(bar, "SVG", "Save the figure as SVG", () => save("figure.svg", "image/svg+xml", toSVG(host.plots)));
}

function resizeCharts() {
  for (const host of document.querySelectorAll("[role=img]"))
    for (const u of host.plots ?? [])
      if (u.width !== host.clientWidth) u.batch(() => u.setSize({ width: host.clientWidth, height: u.height }));
}
