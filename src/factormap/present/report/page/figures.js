// The scree, and each map with its controls.

const data = JSON.parse(document.getElementById("figures").textContent);
const TYPES = { i1: Int8Array, i2: Int16Array, i4: Int32Array, f4: Float32Array };
const PASSIVE = 1, SUPPLEMENTARY = 2, EXPLANATORY = 3, MOST_FAVOURED = 40;

function unpacked({ type, scale, bytes }) {
  const buffer = Uint8Array.from(atob(bytes), (character) => character.charCodeAt(0)).buffer;
  return Float64Array.from(new TYPES[type](buffer), (value) => value * scale);
}

function drawScree(plot, width) {
  const bars = data.scree.map(({ name, values }, k) => ({
    type: "bar", name, y: values, x0: 1, marker: { color: data.palette[k] },
    hovertemplate: "Axis %{x}: %{y:.1%}<extra></extra>",
  }));
  const count = data.scree[0].values.length, fixed = { ...AXIS, mirror: false, fixedrange: true };
  const layout = {
    width: Math.min(width, 320 + 60 * count), height: 300, margin: MARGIN, font: FONT,
    showlegend: true, legend: { orientation: "h", y: 1, yanchor: "bottom" }, dragmode: false,
    xaxis: { ...fixed, title: { text: "Axis" }, tick0: 1, dtick: 1 + (25 * count > width) },
    yaxis: { ...fixed, tickformat: ".1~%" },
  };
  Plotly.react(plot, bars, layout, configuration([]));
}

class FactorMap {
  constructor(element, map) {
    Object.assign(this, { element, map, plot: element.querySelector(".plot"), hidden: new Set() });
    this.coordinates = map.coordinates.map(unpacked);
    this.inertias = map.inertias?.map(unpacked);
    this.distances = map.distances && unpacked(map.distances);
    this.flat = map.axes.length === 1;
    const decoded = (colouring) => ({ ...colouring, codes: unpacked(colouring.codes) });
    this.roles = decoded(map.roles);
    this.colourings = [...map.colourings.map(decoded), this.roles];
    this.dragmode = matchMedia("(pointer: coarse)").matches ? false : "zoom"; // a finger scrolls

    const names = this.colourings.map(({ name }) => name);
    if (this.distances) names.push(this.flat ? "cos²" : "cos² on the plane");
    this.control("colour").append(...names.map((name) => new Option(name)));
    element.addEventListener("change", ({ target }) => this.changed(target));
    this.control("reset").addEventListener("click", () => this.reset());
    onWidth(this.plot, () => this.reset());
    if (map.details) search.addEventListener("input", () => this.plot.layout && this.draw());
  }

  control(name) {
    return this.element.querySelector(`.controls [name=${name}]`);
  }

  get plane() {
    return this.flat ? [0] : ["x", "y"].map((name) => this.control(name).selectedIndex);
  }

  changed({ name, selectedIndex }) {
    if (name === "colour") this.hidden.clear();
    if (name !== "x" && name !== "y") return this.draw();
    const other = this.control(name === "x" ? "y" : "x");
    if (other.selectedIndex === selectedIndex) other.selectedIndex = selectedIndex ? 0 : 1;
    this.reset();
  }

  reset() {
    const { map, flat } = this, circle = map.circle && !flat;
    this.width = this.plot.clientWidth - MARGIN.l - MARGIN.r;
    this.height = flat ? Math.min(120 + 20 * map.count, 480) : Math.min(1.3 * this.width, 640);
    [this.x, this.y] = this.plane.map((axis) => this.coordinates[axis]);
    this.y ??= this.x.map((_, i) => map.count - i); // with one axis, each point has its own line
    const extent = circle ? [[-0.95, 0.95], [-0.95, 0.95]] : [this.x, this.y];
    this.ranges = framing(...extent, this.width, this.height, !flat);
    this.draw();
  }

  moved() {
    const { xaxis, yaxis, dragmode } = this.plot.layout;
    this.ranges = [[...xaxis.range], [...yaxis.range]];
    this.dragmode = dragmode;
    this.draw();
  }

  colouring() {
    const chosen = this.colourings[this.control("colour").selectedIndex];
    if (chosen) return chosen;
    const plane = this.plane.map((axis) => this.coordinates[axis]);
    const codes = this.distances.map((distance, i) => {
      const cos2 = plane.reduce((sum, values) => sum + (values[i] / distance) ** 2, 0);
      return Math.min(Math.floor(5 * cos2), 4) || 0;
    });
    const levels = ["0 to 0.2", "0.2 to 0.4", "0.4 to 0.6", "0.6 to 0.8", "0.8 to 1"];
    return { name: "cos²", levels, codes, ordered: true };
  }

  // Between the axes' units and pixels from the top left corner of the frame.
  pixels(x, y) {
    const [[left, right], [bottom, top]] = this.ranges;
    return { x: (this.width * (x - left)) / (right - left), y: (this.height * (top - y)) / (top - bottom) };
  }

  units({ x, y }) {
    const [[left, right], [bottom, top]] = this.ranges;
    return [left + (x / this.width) * (right - left), top - (y / this.height) * (top - bottom)];
  }

  // The points that the search keeps. A map that has none of them stays whole.
  sought() {
    const found = search.value.trim() && this.map.details?.map(matcher());
    return found && found.includes(true) ? found : null;
  }

  inView(codes, sought) {
    const points = [];
    for (let i = 0; i < this.map.count; i++) {
      const { x, y } = this.pixels(this.x[i], this.y[i]);
      const inside = x >= 0 && x <= this.width && y >= 0 && y <= this.height;
      if (inside && !this.hidden.has(codes[i]) && (!sought || sought[i])) points.push({ x, y, i });
    }
    if (!this.map.labels) return points;
    const plane = this.plane, inertia = (axis, i) => this.inertias?.[axis][i] ?? this.coordinates[axis][i] ** 2;
    for (const point of points) {
      point.label = this.map.labels[point.i];
      point.large = this.explains(point);
      point.priority = plane.reduce((sum, axis) => sum + inertia(axis, point.i), 0);
    }
    const few = points.filter((point) => this.explains(point)).length <= MOST_FAVOURED;
    return points.sort((a, b) => few * (this.explains(b) - this.explains(a)) || b.priority - a.priority);
  }

  explains({ i }) {
    return this.roles.codes[i] === EXPLANATORY;
  }

  hover(i, colouring) {
    const { labels, details } = this.map, role = this.roles.codes[i];
    const lines = [
      labels?.[i],
      colouring === this.roles ? "" : `${colouring.name}: ${colouring.levels[colouring.codes[i]]}`,
      details?.[i] === labels?.[i] ? "" : details?.[i],
      role ? this.roles.levels[role] : "",
      ...this.plane.map((axis) => `Axis ${axis + 1}: ${+this.coordinates[axis][i].toPrecision(3)}`),
    ];
    return lines.filter(Boolean).map(wrapped).join("<br>");
  }

  marks(points, colouring, styleOf, invisible) {
    const small = this.distances && points.length > 100;
    return {
      mode: "markers", hoverinfo: "text",
      x: points.map(({ i }) => this.x[i]), y: points.map(({ i }) => this.y[i]),
      hovertext: points.map(({ i }) => this.hover(i, colouring)),
      marker: {
        size: points.map((point) => (this.explains(point) ? 13 : small ? 5.5 : 8)),
        opacity: invisible ? 0 : small ? 0.75 : 1,
        color: points.map((point) => styleOf(point).colour),
        line: { color: "black", width: points.map(({ i }) => [0, 1.5, 1.5, 2][this.roles.codes[i]]) },
        symbol: points.map((point) => styleOf(point).symbol + ["", "-open-dot", "-open", ""][this.roles.codes[point.i]]),
      },
    };
  }

  arrows(points, styleOf) {
    const tips = points.filter(({ i }) => i >= this.map.count - this.map.arrows);
    if (this.flat || tips.length > MOST_ARROWS) return [];
    return tips.map((point) => {
      const heavy = this.explains(point), dash = this.roles.codes[point.i] === SUPPLEMENTARY ? "dot" : "solid";
      const line = segments([[[0, 0], [this.x[point.i], this.y[point.i]]]], styleOf(point).colour, heavy ? 3 : 1);
      return { ...line, opacity: heavy ? 0.9 : 0.5, line: { ...line.line, dash } };
    });
  }

  labels(placed, styleOf) {
    const leaders = placed.filter(({ leader }) => leader).map(({ point, leader }) => [this.units(point), this.units(leader)]);
    const centres = placed.map((spot) => this.units(spot));
    const text = {
      mode: "text", hoverinfo: "skip", x: centres.map(([x]) => x), y: centres.map(([, y]) => y),
      text: placed.map((spot) => spot.lines.map((line) => (spot.point.large ? `<b>${plain(line)}</b>` : plain(line))).join("<br>")),
      textfont: { color: placed.map(({ point }) => styleOf(point).colour) },
    };
    return [segments(leaders, "#98a2ad", 0.7), text];
  }

  layout(images) {
    const [across, up] = this.plane.map((axis) => ({ text: this.map.axes[axis], standoff: 8 }));
    const circle = { type: "circle", x0: -1, y0: -1, x1: 1, y1: 1, line: { color: "#98a2ad", width: 1 } };
    const second = this.flat ? { showticklabels: false, showgrid: false, zeroline: false } : { title: up, scaleanchor: "x" };
    return {
      width: this.width + MARGIN.l + MARGIN.r, height: this.height + MARGIN.t + MARGIN.b,
      margin: { ...MARGIN, autoexpand: false }, font: FONT, showlegend: false, images,
      dragmode: this.dragmode, hovermode: "closest", hoverlabel: { bgcolor: "white", align: "left", font: FONT },
      xaxis: { ...AXIS, range: [...this.ranges[0]], title: across },
      yaxis: { ...AXIS, range: [...this.ranges[1]], ...second },
      shapes: this.map.circle && !this.flat ? [circle] : [],
    };
  }

  drawLegend({ levels, codes }, styles) {
    const legend = this.element.querySelector(".key"), used = new Set(codes);
    const focused = [...legend.children].indexOf(document.activeElement);
    legend.replaceChildren();
    levels.forEach((level, code) => {
      if (used.size < 2 || !used.has(code)) return;
      const button = document.createElement("button"), key = document.createElement("span");
      key.textContent = styles[code].glyph;
      key.style.color = styles[code].colour;
      button.append(key, level);
      button.setAttribute("aria-pressed", !this.hidden.has(code));
      button.addEventListener("click", () => {
        if (!this.hidden.delete(code)) this.hidden.add(code);
        this.draw();
      });
      legend.append(button);
    });
    legend.children[focused]?.focus();
  }

  status(unlabelled, crowded, sought) {
    const roles = new Set(this.roles.codes);
    return [
      sought && "Only the points that match the search are drawn.",
      roles.has(EXPLANATORY) && "Large marks with a black outline are explanatory.",
      roles.has(SUPPLEMENTARY) && "Hollow marks are supplementary.",
      roles.has(PASSIVE) && "Dotted marks are passive.",
      this.flat && "The model has one axis, so height only keeps the points apart.",
      unlabelled && `Labels hidden for lack of room: ${unlabelled.toLocaleString("en")}. Zoom in to see more.`,
      crowded && `Zoom in to ${MOST_MARKS.toLocaleString("en")} points or fewer to read every one.`,
    ].filter(Boolean).join(" ");
  }

  draw() {
    const colouring = this.colouring(), styles = stylesOf(colouring, data.palette, Boolean(this.distances));
    const styleOf = ({ i }) => styles[colouring.codes[i]];
    const sought = this.sought(), points = this.inView(colouring.codes, sought), crowded = points.length > MOST_MARKS;
    const wanted = this.control("labels")?.checked ? points : [];
    const placed = placeLabels(wanted, this.width, this.height, this.map.circle && this.pixels(0, 0));
    const hollow = ({ i }) => this.roles.codes[i] === SUPPLEMENTARY;
    const apart = new Set(crowded ? points.filter(hollow).slice(0, MOST_MARKS) : []); // paint has no hollow marks
    const traces = [
      ...this.arrows(points, styleOf),
      this.marks(points.slice(0, MOST_MARKS), colouring, styleOf, crowded),
      ...this.labels(placed, styleOf),
      ...(apart.size ? [this.marks([...apart], colouring, styleOf, false)] : []),
    ];
    const images = crowded ? [painted(points.filter((point) => !apart.has(point)), (point) => styleOf(point).colour, this.ranges, this.width, this.height)] : [];
    const first = !this.plot.layout, buttons = ["zoom2d", "pan2d", "zoomIn2d", "zoomOut2d", "toImage"];
    Plotly.react(this.plot, traces, this.layout(images), configuration(buttons));
    if (first) this.plot.on("plotly_relayout", () => this.moved());
    this.drawLegend(colouring, styles);
    this.element.querySelector(".status").textContent = this.status(wanted.length - placed.length, crowded, sought);
  }
}

const scree = document.getElementById("scree");
onWidth(scree, (width) => drawScree(scree, width));
for (const element of document.querySelectorAll(".map")) new FactorMap(element, data.maps[element.dataset.map]);
