// Draws the charts that chart_json.cpp describes. Users' text reaches the page only as text nodes
// or on a canvas.
"use strict";

const FONT = "12px system-ui, sans-serif";
const INK = 6; // Its place among the colours.
const ROW_HEIGHT = 24;
const MOST_MATCHES = 10; // Names that a directory offers.
const MOST_ITEMS = 200; // Of one list in it.
const HOUR = 3600;
const DAY = 24 * HOUR;

// From page.css, for the reader's preference. The colours are in the order of report::Colour, after
// kNext.
function readTheme() {
  const style = getComputedStyle(document.documentElement);
  const read = (name) => style.getPropertyValue("--" + name).trim();
  const grid = { stroke: read("grid"), width: 1 };
  return { colours: read("colours").split(/\s+/), soft: read("soft"), grid };
}
let theme;

function add(parent, tag, className = "", text = "") {
  return parent.appendChild(
    Object.assign(document.createElement(tag), { className, textContent: text }),
  );
}

const ruler = Object.assign(document.createElement("canvas").getContext("2d"), { font: FONT });
const widest = (texts) => Math.max(0, ...texts.map((text) => ruler.measureText(text).width));

// Names often differ only at their ends, so the middle goes.
function shortened(text, width) {
  const letters = [...text];
  for (let keep = Math.min(letters.length >> 1, 40); keep > 1 && widest([text]) > width; --keep) {
    text = letters.slice(0, keep - 1).join("") + "…" + letters.slice(-keep).join("");
  }
  return text;
}

function numeral(value, digits = 12) {
  const size = Math.abs(value);
  if (size === 0) return "0";
  if (size >= 1e-4 && size < 1e10)
    return value.toLocaleString("en", { maximumSignificantDigits: digits });
  return Number(value.toPrecision(digits)).toExponential().replace("e+", "e");
}

function multiples(step, min, max) {
  const first = Math.ceil(min / step - 1e-9);
  const count = Math.floor(max / step + 1e-9) - first + 1;
  return Array.from({ length: Math.min(count, 200) }, (_, k) => (first + k) * step);
}

function roundStep(least) {
  const power = 10 ** Math.floor(Math.log10(least));
  return power * [1, 2, 5, 10].find((factor) => factor * power >= least * (1 - 1e-9));
}

// An axis places a value, lists about `count` [place, label] ticks, and says a value in full.
// uPlot sees only linear places.
function linearAxis({ scale }) {
  return {
    place: (value) => value,
    say: numeral,
    ticks(min, max, count) {
      const step = Math.max(roundStep((max - min) / count), scale === "whole" ? 1 : 0);
      return multiples(step, min, max).map((at) => [at, numeral(at)]);
    },
  };
}

function logAxis() {
  const raised = (power) => [...String(power)].map((c) => "⁰¹²³⁴⁵⁶⁷⁸⁹"[c] ?? "⁻").join("");
  return {
    place: (value) => (value > 0 ? Math.log10(value) : -Infinity),
    say: numeral,
    ticks(min, max, count) {
      if (max - min < 1) {
        return linearAxis({})
          .ticks(10 ** min, 10 ** max, count)
          .map(([at, label]) => [Math.log10(at), label]);
      }
      const plain = min > -5 && max < 7;
      if (3 * (max - min) > count + 2 && max - min >= 2) {
        const powers = multiples(Math.max(1, roundStep((max - min) / (count + 1))), min, max);
        return powers.map((at) => [at, plain ? numeral(10 ** at) : "10" + raised(at)]);
      }
      return multiples(1, min - 1, max)
        .flatMap((power) => [1, 2, 5].map((factor) => factor * 10 ** power))
        .map((value) => [Math.log10(value), numeral(value)])
        .filter(([at]) => at >= min && at <= max);
    },
  };
}

function namedAxis({ names }) {
  const labels = names.map((name) => shortened(name, 110));
  return {
    place: (value) => value,
    say: (value) => names[value] ?? "",
    ticks: (min, max, count) =>
      multiples(Math.max(1, Math.ceil((max - min) / count)), min, max).map((at) => [
        at,
        labels[at] ?? "",
      ]),
  };
}

// The site's clock, never the reader's.
function clockAxis({ clock }) {
  const ahead = (at) => (clock.findLast(([from]) => from <= at) ?? clock[0])[1];
  const local = (at) => new Date((at + ahead(at)) * 1000);
  const date = (at, parts) => local(at).toLocaleDateString("en-GB", { timeZone: "UTC", ...parts });
  const day = (at) => date(at, { day: "numeric", month: "short" });
  const time = (at) => local(at).toISOString().slice(11, 16);
  // The instants at which the clock shows one of `readings`: none in a skipped hour, two in a repeated one.
  const instants = (readings, min, max) =>
    [...new Set(clock.map(([, offset]) => offset))]
      .flatMap((offset) =>
        readings(min + offset, max + offset)
          .map((shown) => shown - offset)
          .filter((at) => ahead(at) === offset),
      )
      .sort((a, b) => a - b);
  const months = (every) => (min, max) => {
    const index = (at) =>
      new Date(at * 1000).getUTCFullYear() * 12 + new Date(at * 1000).getUTCMonth();
    return multiples(every, index(min), index(max))
      .map((month) => Date.UTC(Math.floor(month / 12), month % 12) / 1000)
      .filter((at) => at >= min);
  };
  return {
    lines: 2,
    place: (value) => value,
    say: (at) =>
      `${date(at, { weekday: "short" })} ${day(at)} ${date(at, { year: "numeric" })}, ${time(at)}`,
    ticks(min, max, count) {
      const least = (max - min) / count;
      const steps = [
        60,
        300,
        900,
        1800,
        ...[1, 2, 3, 6, 12].map((n) => n * HOUR),
        ...[1, 2, 7, 14].map((n) => n * DAY),
      ];
      const step = steps.find((seconds) => seconds >= least);
      const every =
        [1, 2, 3, 6].find((n) => n * 31 * DAY >= least) ?? 12 * Math.ceil(least / 365 / DAY);
      const ticks = instants(
        step ? (from, to) => multiples(step, from, to) : months(every),
        min,
        max,
      );
      const fine = step < DAY ? time : step ? day : (at) => date(at, { month: "short" });
      const coarse = step < DAY ? day : (at) => date(at, { year: "numeric" });
      return ticks.map((at, k) => [
        at,
        fine(at) + (k && coarse(ticks[k - 1]) === coarse(at) ? "" : "\n" + coarse(at)),
      ]);
    },
  };
}

function makeAxis(given) {
  const make = given.clock.length
    ? clockAxis
    : given.names.length
      ? namedAxis
      : given.scale === "log"
        ? logAxis
        : linearAxis;
  return { ...given, ...make(given) };
}

// The places that hold these values, with a margin, as a share of their range, on each free side.
function extent(axis, values, margin) {
  const places = values
    .filter((value) => value !== null)
    .map(axis.place)
    .filter(Number.isFinite);
  const grounded = axis.scale === "zero";
  if (grounded || !places.length) places.push(0);
  const min = places.reduce((a, b) => Math.min(a, b));
  const max = places.reduce((a, b) => Math.max(a, b));
  const flat = max - min <= 1e-10 * Math.abs(max);
  const pad = !flat ? margin * (max - min) : axis.clock.length ? HOUR : Math.abs(max) / 10 || 1;
  return [grounded && min === 0 ? 0 : min - pad, grounded && max === 0 && min < 0 ? 0 : max + pad];
}

// uPlot's options for an axis whose [place, label] ticks come from `list`.
function tickedAxis(scale, side, list, options) {
  let ticks = [];
  return {
    scale,
    side,
    font: FONT,
    labelFont: FONT,
    labelSize: 20,
    stroke: theme.soft,
    gap: 6,
    grid: theme.grid,
    ticks: { show: false },
    space: 0,
    incrs: [1],
    splits: (u, index, min, max) => (ticks = list(u, min, max)).map(([at]) => at),
    values: () => ticks.map(([, label]) => label),
    size: (u, labels) => Math.ceil(widest(labels ?? [])) + 12,
    ...options,
  };
}

function horizontalAxis(axis) {
  const list = (u, min, max) => {
    const width = u.bbox.width / uPlot.pxRatio;
    const half = ([, label]) => widest(label.split("\n")) / 2 + 6;
    const apart = (tick, k, all) =>
      !k || ((tick[0] - all[k - 1][0]) * width) / (max - min) >= half(tick) + half(all[k - 1]);
    for (let count = Math.max(2, width / 56); ; count *= 0.8) {
      const ticks = axis.ticks(min, max, count);
      if (count < 1 || ticks.every(apart)) return ticks;
    }
  };
  return tickedAxis("x", 2, list, {
    label: axis.label || undefined,
    size: 6 + 17 * (axis.lines ?? 1),
  });
}

function verticalAxis(axis, scale) {
  const list = (u, min, max) =>
    axis.ticks(min, max, Math.max(3, u.bbox.height / uPlot.pxRatio / 34));
  const right = scale === "right";
  return tickedAxis(scale, right ? 1 : 3, list, {
    label: axis.label || undefined,
    grid: { ...theme.grid, show: !right },
  });
}

function levels(u, k, first, last) {
  const stroke = new Path2D();
  const at = u.data[0];
  const half = (at.length > 1 ? at[1] - at[0] : 1) / 2;
  for (let p = first; p <= last; ++p) {
    if (u.data[k][p] === null) continue;
    const y = Math.round(u.valToPos(u.data[k][p], u.series[k].scale, true));
    stroke.moveTo(u.valToPos(at[p] - half, "x", true), y);
    stroke.lineTo(u.valToPos(at[p] + half, "x", true), y);
  }
  return { stroke };
}

function seriesOptions(series, points) {
  const { mark, colour } = series;
  const alone = (u, k) =>
    u.data[k].flatMap((value, p, all) =>
      value !== null && (all[p - 1] ?? all[p + 1] ?? null) === null ? [p] : [],
    );
  const dots = { show: true, size: points > 100 ? 4 : 8, width: 0, fill: colour };
  const steps = uPlot.paths.stepped({ align: 1 });
  return {
    scale: series.right ? "right" : "y",
    stroke: colour,
    width: points > 400 ? 1.5 : 2,
    dash: series.dashed ? [6, 4].map((length) => length * uPlot.pxRatio) : [],
    points: { ...dots, filter: alone },
    ...{
      steps: { paths: steps },
      area: { paths: steps, width: 1.5, fill: colour + "40", fillTo: 0 },
      bars: {
        paths: uPlot.paths.bars({ size: [0.75, 60, 1] }),
        width: 0,
        fill: colour,
        fillTo: 0,
        points: { show: false },
      },
      dots: { paths: () => null, points: dots },
      levels: { paths: levels, points: { show: false } },
      band: { width: 0 },
    }[mark],
  };
}

// A view gives uPlot its options and data, its height at a width, and what is under the pointer.
function plotView(chart, x, siblings) {
  const axes = { y: makeAxis(chart.y) };
  if (chart.series.some((series) => series.right)) axes.right = makeAxis(chart.right);
  const at = chart.at.map(x.place);
  const data = [at];
  const options = { series: [{}], bands: [], scales: {}, axes: [horizontalAxis(x)] };
  for (const [scale, axis] of Object.entries(axes)) {
    const own = chart.series.filter((series) => series.right === (scale === "right"));
    const range = (u) => {
      const [first, last] = u.series[0].idxs ?? [0, at.length];
      const seen = (values) => values.slice(Math.max(0, first - 1), last + 2);
      return extent(
        axis,
        own.flatMap((series) =>
          series.hidden ? [] : [...seen(series.values), ...seen(series.lower)],
        ),
        0.06,
      );
    };
    options.scales[scale] = { range };
    options.axes.push(verticalAxis(axis, scale));
  }
  for (const series of chart.series) {
    const axis = series.right ? axes.right : axes.y;
    const place = (value) =>
      value === null ? null : axis.scale === "log" ? Math.max(axis.place(value), -330) : value;
    series.lines = (series.mark === "band" ? [series.values, series.lower] : [series.values]).map(
      (values) => {
        options.series.push(seriesOptions(series, at.length));
        return data.push(values.map(place)) - 1;
      },
    );
    if (series.mark === "band")
      options.bands.push({ series: series.lines, fill: series.colour + "38" });
  }
  const apart = chart.series.some(({ mark }) => mark === "bars" || mark === "levels");
  const whole = extent(x, chart.at, apart ? 0.6 / Math.max(1, at.length - 1) : 0);
  options.scales.x = {
    time: false,
    range: (u, min, max) => (min > at[0] || max < at.at(-1) ? [min, max] : whole),
  };
  return {
    options,
    data,
    height: (width) =>
      siblings > 4 ? 190 : Math.round(Math.min(290, Math.max(230, width * 0.36))),
    pointed(u) {
      const p = u.cursor.idx;
      if (p === null) return null;
      const say = ({ values, lower }) =>
        (lower.length ? `${numeral(lower[p])} to ` : "") + numeral(values[p]);
      const present = chart.series.filter((series) => !series.hidden && series.values[p] !== null);
      const where = x.names.length || x.clock.length ? "" : x.label + " ";
      return [where + x.say(chart.at[p]), present.map((series) => [series, say(series)])];
    },
  };
}

function drawRows(u, chart, x) {
  const { ctx, bbox } = u;
  const pixel = uPlot.pxRatio;
  const across = (value) =>
    u.valToPos(Math.max(x.place(value), 2 * u.scales.x.min - u.scales.x.max), "x", true);
  ctx.save();
  ctx.beginPath();
  ctx.rect(bbox.left - pixel, bbox.top, bbox.width + 2 * pixel, bbox.height);
  ctx.clip();
  const largest = [];
  for (const [, , to, size] of chart.series.flatMap((layer) => layer.spans))
    if (size) largest[to] = Math.max(largest[to] ?? 0, size);
  for (const { mark, colour, spans } of chart.series.filter((layer) => !layer.hidden)) {
    ctx.fillStyle = colour + (mark === "pale" ? "50" : "");
    ctx.beginPath();
    for (const [row, from, to, size] of spans) {
      const middle = Math.round(u.valToPos(row, "y", true));
      const [start, end] = [from, to].map((value) => Math.round(across(value)));
      if (mark === "cell") {
        const [left, right] = [to - 0.5, to + 0.5].map((edge) => Math.round(across(edge)));
        const width = right - left - (right - left > 4 * pixel ? pixel : 0);
        ctx.globalAlpha = 0.15 + (0.85 * size) / largest[to];
        ctx.fillRect(left, middle - 11 * pixel, width, 22 * pixel);
        ctx.globalAlpha = 1;
      } else if (mark === "dot") {
        ctx.moveTo(end, middle);
        ctx.arc(end, middle, 5.5 * pixel, 0, 2 * Math.PI);
      } else if (mark === "tick") {
        ctx.rect(end - pixel, middle - 10 * pixel, 2 * pixel, 20 * pixel);
      } else {
        ctx.rect(
          Math.min(start, end),
          middle - 7 * pixel,
          Math.max(pixel, Math.abs(end - start)),
          14 * pixel,
        );
      }
    }
    ctx.fill();
  }
  ctx.restore();
}

function rowView(chart, x) {
  const isPoint = ({ mark }) => mark === "tick" || mark === "dot";
  const ends = chart.series.flatMap((layer) =>
    layer.spans.flatMap(([, from, to]) => (isPoint(layer) ? [to] : [from, to])),
  );
  const measured = !x.clock.length && x.scale !== "log";
  const cells = chart.series.some(({ mark }) => mark === "cell");
  const whole = cells
    ? [-0.5, x.names.length - 0.5]
    : extent(
        measured && ends.includes(0) ? { ...x, scale: "zero" } : x,
        ends,
        x.clock.length ? 0.01 : 0.05,
      );
  const labels = (column, share) => (u) =>
    chart.rows.map((row, r) => [r, shortened(row[column], share * u.width)]);
  const axes = [
    { ...horizontalAxis(x), grid: { ...theme.grid, show: !cells } },
    tickedAxis("y", 3, labels(0, 0.34), {
      stroke: theme.colours[INK],
      grid: { ...theme.grid, show: chart.series.every(isPoint) },
    }),
  ];
  if (chart.rows.some(([, note]) => note))
    axes.push(tickedAxis("y", 1, labels(1, 0.26), { grid: { show: false } }));
  return {
    options: {
      series: [{}, { scale: "y" }],
      scales: {
        x: { time: false },
        y: { dir: -1, range: [-0.5, Math.max(1, chart.rows.length) - 0.5] },
      },
      axes,
      hooks: { draw: [(u) => drawRows(u, chart, x)] },
    },
    data: [whole, [null, null]],
    height: () => ROW_HEIGHT * chart.rows.length + 20 + 17 * (x.lines ?? 1) + (x.label ? 20 : 0),
    pointed(u) {
      const r = Math.round(u.posToVal(u.cursor.top, "y"));
      const at = u.posToVal(u.cursor.left, "x");
      if (!chart.rows[r]) return null;
      if (cells) {
        const here = ([row, , to]) => row === r && to === Math.round(at);
        return [
          `${chart.rows[r][0]}, ${x.say(Math.round(at))}`,
          chart.series.flatMap((layer) =>
            layer.spans.filter(here).map(([, , , size]) => [layer, numeral(size)]),
          ),
        ];
      }
      const say = (value) => x.say(value, 6);
      const lines = chart.series.flatMap((layer) =>
        layer.spans
          .filter(
            ([row, from, to]) =>
              row === r && (isPoint(layer) || !from || (x.place(from) <= at && at <= x.place(to))),
          )
          .map(([, from, to]) => [
            layer,
            (isPoint(layer) || !from ? "" : say(from) + " to ") + say(to),
          ]),
      );
      return [chart.rows[r].filter(Boolean).join(": "), lines];
    },
  };
}

function addKey(parent, { mark, colour, dashed }, text) {
  add(parent, "span", `key ${mark} ${dashed ? "dashed" : ""}`).style.color = colour;
  parent.append(text);
}

function showTip(u, tip, view) {
  const { left, top } = u.cursor;
  const pointed = left >= 0 && top >= 0 && view.pointed(u);
  tip.hidden = !pointed;
  if (!pointed) return;
  tip.replaceChildren();
  add(tip, "div", "", pointed[0]);
  for (const [series, text] of pointed[1])
    addKey(add(tip, "div"), series, `${series.name}: ${text}`);
  // Beside the pointer, on the side with more room, but never off the screen.
  const beside = left > u.over.clientWidth / 2 ? left - tip.offsetWidth - 12 : left + 12;
  const screenLeft = -u.over.getBoundingClientRect().left;
  const last = screenLeft + document.documentElement.clientWidth - tip.offsetWidth - 4;
  tip.style.left = Math.max(screenLeft + 4, Math.min(beside, last)) + "px";
  tip.style.top = Math.min(top, u.over.clientHeight - tip.offsetHeight) + "px";
}

function draw(box, siblings) {
  const chart = JSON.parse(box.firstChild.textContent);
  const { colours } = theme;
  chart.series.forEach(
    (series, k) =>
      (series.colour = colours[series.colour ? series.colour - 1 : k % colours.length]),
  );
  if (chart.title) add(box, "h3", "", chart.title);
  const view = (chart.rows ? rowView : plotView)(chart, makeAxis(chart.x), siblings);
  const size = () => ({ width: box.clientWidth, height: view.height(box.clientWidth) });
  const flanked = view.options.axes.length > 2;
  const u = new uPlot(
    {
      ...view.options,
      ...size(),
      padding: [10, flanked ? 0 : 28, 0, 0],
      legend: { show: false },
      cursor: { y: false, points: { show: false } },
      plugins: [{ hooks: { setCursor: (self) => showTip(self, tip, view) } }],
    },
    view.data,
    box,
  );
  const tip = Object.assign(add(u.over, "div", "tip"), { hidden: true });
  const fit = () => u.width !== box.clientWidth && u.batch(() => u.setSize(size()));
  return { chart, u, fit };
}

// One legend serves all of a figure's charts. A click hides a series.
function addLegend(figure, drawn) {
  const all = drawn.flatMap(({ chart, u }) => chart.series.map((series) => ({ series, u })));
  if (drawn.every(({ chart }) => chart.series.length < 2)) return;
  const legend = add(figure, "div", "legend");
  figure.prepend(legend);
  for (const name of new Set(all.map(({ series }) => series.name))) {
    const named = all.filter(({ series }) => series.name === name);
    const button = add(legend, "button");
    addKey(button, named[0].series, name + (named[0].series.right ? " (right axis)" : ""));
    button.ariaPressed = true;
    button.onclick = () => {
      for (const { series, u } of named) {
        button.ariaPressed = series.hidden ?? false;
        series.hidden = !series.hidden;
        for (const line of series.lines ?? []) u.setSeries(line, { show: !series.hidden });
        u.redraw();
      }
    };
  }
}

// A field for a name, and below it the entry that it names, or else the first that holds it.
function addDirectory(box) {
  const { prompt, headings, labels, entries } = JSON.parse(box.firstChild.textContent);
  const field = add(add(box, "label", "", prompt), "input");
  Object.assign(field, { type: "search", autocomplete: "off", placeholder: entries[0]?.[0] ?? "" });
  const matches = add(box, "p", "matches");
  const shown = add(box, "div", "entry");
  const show = ([name, note, lists]) => {
    shown.replaceChildren();
    add(shown, "h3", "", note ? `${name}: ${note}` : name);
    lists.forEach((items, k) => {
      if (!items.length) return;
      add(shown, "p", "caption", headings[k]);
      const list = add(shown, "dl", "facts");
      for (let at = 0; at < Math.min(items.length, 2 * MOST_ITEMS); at += 2) {
        const line = add(list, "div");
        add(line, "dt", "", labels[items[at]]);
        add(line, "dd", "", numeral(items[at + 1]));
      }
      if (items.length > 2 * MOST_ITEMS)
        add(shown, "p", "caption", `And ${numeral(items.length / 2 - MOST_ITEMS)} more.`);
    });
  };
  field.oninput = () => {
    const wanted = field.value.trim();
    const found = entries.filter(([name]) => name.toLowerCase().includes(wanted.toLowerCase()));
    matches.replaceChildren();
    shown.replaceChildren();
    if (!found.length) return matches.append("No name holds that.");
    show(found.find(([name]) => name === wanted) ?? found[0]);
    if (found.length === 1) return;
    for (const entry of found.slice(0, MOST_MATCHES))
      add(matches, "button", "", entry[0]).onclick = () => show(entry);
    if (found.length > MOST_MATCHES)
      matches.append(`and ${numeral(found.length - MOST_MATCHES)} more`);
  };
  field.oninput();
}

// A canvas keeps its colours, so all are drawn anew when the theme changes.
let plots = [];
function drawAll() {
  theme = readTheme();
  for (const { u } of plots) u.destroy();
  for (const old of document.querySelectorAll(".legend, .chart h3")) old.remove();
  plots = [...document.querySelectorAll("figure")].flatMap((figure) => {
    const boxes = [...figure.querySelectorAll(".chart")];
    const drawn = boxes.map((box) => draw(box, boxes.length));
    addLegend(figure, drawn);
    return drawn;
  });
}
const fitAll = () => plots.forEach(({ fit }) => fit());

drawAll();
document.querySelectorAll(".directory").forEach(addDirectory);
new ResizeObserver(() => requestAnimationFrame(fitAll)).observe(document.querySelector("main"));
matchMedia("print").addEventListener("change", fitAll);
matchMedia("screen and (prefers-color-scheme: dark)").addEventListener("change", drawAll);
addEventListener("beforeprint", () => {
  const folded = document.querySelectorAll("details:not([open])");
  const unfold = (open) => folded.forEach((details) => (details.open = open));
  unfold(true);
  addEventListener("afterprint", () => unfold(false), { once: true });
});
if (plots.length) {
  document
    .querySelector("footer")
    .append(
      "Point at a chart for its values. Drag across it to zoom, and double-click to go back. Click a legend's entry to hide it.",
    );
}
