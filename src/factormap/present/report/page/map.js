// What the maps share: the plane, the zoom, the marks and a legend that hides them.

const TYPES = { i1: Int8Array, i2: Int16Array, i4: Int32Array, f4: Float32Array };
const MOST_MARKS = 3000, MOST_ARROWS = 200, MOST_FAVOURED = 40, PEN = Math.sqrt(FONT.size / 12);
const MARKS = {
  active: { suffix: "", edge: 0 },
  passive: { suffix: "-open-dot", edge: 1.5, note: "Dotted marks are passive." },
  supplementary: { suffix: "-open", edge: 1.5, note: "Hollow marks are supplementary." },
  explanatory: { suffix: "", edge: 2, note: "Large marks with a black outline are explanatory." },
  mean: { suffix: "", edge: 2, note: "Large marks are mean points, in their concentration ellipses." },
};

function unpacked({ type, scale, bytes }) {
  const buffer = Uint8Array.from(atob(bytes), (character) => character.charCodeAt(0)).buffer;
  return Float64Array.from(new TYPES[type](buffer), (value) => value * scale);
}

class FactorMap extends Figure {
  hidden = new Set();
  zoom = null; // the ranges that the reader asked for
  dragmode = matchMedia("(pointer: coarse)").matches ? false : "zoom"; // a finger scrolls

  constructor(element, map) {
    super(element, map);
    this.coordinates = map.coordinates.map(unpacked);
    this.flat = map.axes.length === 1;
    const decoded = (colouring) => ({ ...colouring, codes: unpacked(colouring.codes) });
    this.roles = decoded(map.roles);
    this.colourings = [...map.colourings.map(decoded), this.roles];
    this.control("colour").append(...this.colourings.map(({ name }) => new Option(name)));
    element.querySelector(".controls").addEventListener("change", ({ target }) => this.changed(target));
    this.control("reset").addEventListener("click", () => this.reset());
  }

  get plane() {
    return this.flat ? [0] : ["x", "y"].map((name) => this.control(name).selectedIndex);
  }

  get colouring() {
    return this.colourings[this.control("colour").selectedIndex];
  }

  changed({ name, selectedIndex }) {
    if (name === "colour") this.hidden.clear();
    if (name === "x" || name === "y") {
      const other = this.control(name === "x" ? "y" : "x");
      if (other.selectedIndex === selectedIndex) other.selectedIndex = selectedIndex ? 0 : 1;
      this.zoom = null;
    }
    this.draw();
  }

  reset() {
    this.hidden.clear();
    this.zoom = null;
    this.draw();
  }

  draw() {
    const first = !this.plot.layout;
    super.draw();
    if (first) this.plot.on("plotly_relayout", (change) => this.moved(change));
  }

  moved(change) {
    const { xaxis, yaxis, dragmode } = this.plot.layout;
    this.dragmode = dragmode;
    if (Object.keys(change).some((key) => key.includes("range"))) this.zoom = [[...xaxis.range], [...yaxis.range]];
    this.draw();
  }

  // Sets the places, the size and the ranges of the frame, which also holds some further places.
  frame(further) {
    const { flat, content: { count, circle } } = this;
    this.width = this.outerWidth - MARGIN.l - MARGIN.r;
    [this.x, this.y] = this.plane.map((axis) => this.coordinates[axis]);
    this.y ??= this.x.map((_, i) => count - i); // with one axis, each point has its own line
    const whole = [this.x, this.y].map((values, k) =>
      extentOf(circle && !flat ? [-0.95, 0.95] : [...values, ...further.map((place) => place[k])]),
    );
    // A tall cloud gets a tall frame.
    const [across, up] = whole.map(([low, high]) => high - low);
    const fitting = Math.min(Math.max((this.width * up) / across, 640), 780, 1.3 * this.width);
    this.height = Math.round(flat ? Math.min(120 + 1.7 * FONT.size * count, 480) : fitting);
    this.ranges = flat ? (this.zoom ?? whole) : equalised(this.zoom ?? whole, [this.width, this.height]);
  }

  // Between the axes' units and pixels from the top left corner of the frame.
  pixels([x, y]) {
    const [[left, right], [bottom, top]] = this.ranges;
    return { x: (this.width * (x - left)) / (right - left), y: (this.height * (top - y)) / (top - bottom) };
  }

  units({ x, y }) {
    const [[left, right], [bottom, top]] = this.ranges;
    return [left + (x / this.width) * (right - left), top - (y / this.height) * (top - bottom)];
  }

  // A mark at a place, or null if it is out of view.
  mark(place, role, code, look, size) {
    const { x, y } = this.pixels(place), bold = role === "explanatory" || role === "mean";
    const w = (PEN * (bold ? 13 : size)) / 2 + 1;
    return x >= 0 && x <= this.width && y >= 0 && y <= this.height ? { x, y, w, h: w, place, role, code, look, bold } : null;
  }

  inView({ codes }, looks) {
    const { count, labels } = this.content, points = [];
    for (let i = 0; i < count; i++) {
      const code = codes[i], role = ROLES[this.roles.codes[i]];
      const point = !this.hidden.has(code) && this.mark([this.x[i], this.y[i]], role, code, looks[code], this.markSize);
      if (point) points.push(Object.assign(point, { i, label: labels?.[i] }));
    }
    return points;
  }

  // The highest sum over the plane comes first.
  ranked(points, measure) {
    const { plane } = this;
    for (const point of points) point.priority = plane.reduce((sum, axis) => sum + measure(axis, point.i), 0);
    return points.sort((a, b) => b.priority - a.priority);
  }

  place(points, marks, allOrNone) {
    const origin = this.content.circle && !this.flat && this.pixels([0, 0]);
    return placeLabels(points, marks, { width: this.width, height: this.height, origin }, allOrNone);
  }

  hover({ i, label, role, code, place }, colouring) {
    const detail = this.content.details?.[i];
    const lines = [
      label,
      colouring !== this.roles && `${colouring.name}: ${colouring.levels[code]}`,
      detail !== label && detail,
      role !== "active" && role,
      ...this.plane.map((axis, k) => `Axis ${this.content.axes[axis].number}: ${+place[k].toPrecision(3)}`),
    ];
    return lines.filter(Boolean).map(wrapped).join("<br>");
  }

  marks(points, colouring, opacity) {
    const each = (property) => points.map(property);
    return {
      mode: "markers", hoverinfo: "text", hovertext: each((point) => this.hover(point, colouring)),
      x: each(({ place }) => place[0]), y: each(({ place }) => place[1]),
      marker: {
        opacity, size: each(({ w }) => 2 * (w - 1)), color: each(({ look }) => look.colour),
        symbol: each(({ look, role }) => look.symbol + MARKS[role].suffix),
        line: { color: "black", width: each(({ role }) => MARKS[role].edge) },
      },
    };
  }

  labels(placed) {
    const leaders = placed.filter(({ leader }) => leader).map(({ leader }) => leader.map((end) => this.units(end)));
    // Lines are flush on the side of their point.
    const anchors = placed.map(({ x, y, w, side }) => this.units({ x: x - side * (w - 1.5), y }));
    const text = {
      mode: "text", hoverinfo: "skip", x: anchors.map(([x]) => x), y: anchors.map(([, y]) => y),
      textposition: placed.map(({ side }) => `middle ${["left", "center", "right"][side + 1]}`),
      text: placed.map(({ lines, point }) => lines.map((line) => (point.bold ? `<b>${plain(line)}</b>` : plain(line))).join("<br>")),
      textfont: { color: placed.map(({ point }) => (STYLE.grey || point.role === "mean" ? INK : point.look.colour)) },
    };
    return [{ ...polylines(leaders, { color: RULE, width: 0.8 }), name: "leaders" }, text];
  }

  layout(images = []) {
    const [across, up] = this.plane.map((axis) => ({ text: this.content.axes[axis].title, standoff: 8 }));
    const circle = { type: "circle", x0: -1, y0: -1, x1: 1, y1: 1, line: { color: RULE, width: 1 } };
    const second = this.flat ? { showticklabels: false, showgrid: false, zeroline: false } : { title: up, scaleanchor: "x" };
    const axis = { ...AXIS, showgrid: !images.length };
    return {
      height: this.height + MARGIN.t + MARGIN.b, images, dragmode: this.dragmode,
      hovermode: "closest", hoverlabel: { bgcolor: "white", align: "left", font: FONT },
      xaxis: { ...axis, range: [...this.ranges[0]], title: across },
      yaxis: { ...axis, range: [...this.ranges[1]], ...second },
      shapes: this.content.circle && !this.flat ? [circle] : [],
    };
  }

  // A level has a hollow key if all its points are supplementary.
  entries({ levels, codes }, looks, points) {
    const used = new Set(codes), drawn = new Set(points.map(({ code }) => code));
    const solid = new Set(codes.filter((_, i) => ROLES[this.roles.codes[i]] !== "supplementary"));
    const entries = levels.map((text, code) => ({ text, code, look: { ...looks[code], hollow: !solid.has(code) }, absent: !drawn.has(code) }));
    return used.size > 1 ? entries.filter(({ code }) => used.has(code)) : [];
  }

  // The box hides a level. Its name shows it alone, and then all again.
  keyOf({ look, text, code }) {
    const others = [...this.used].filter((other) => other !== code);
    const alone = !this.hidden.has(code) && others.every((other) => this.hidden.has(other));
    const hide = (codes) => () => {
      this.hidden = codes();
      this.draw();
    };
    const onchange = hide(() => this.hidden.symmetricDifference(new Set([code])));
    const box = made("input", { type: "checkbox", checked: !this.hidden.has(code), ariaLabel: text, onchange });
    const onclick = hide(() => new Set(alone ? [] : others));
    return [box, keyMark(look), made("button", { ariaPressed: alone, title: alone ? "Show all" : "Show alone", onclick }, text)];
  }

  // What `drawn` gives, once a kind of map has made its traces of the `points`.
  composed({ colouring, looks, points, traces, images, placed, wanted, by, notes, hints = [] }) {
    const numbers = this.plane.map((axis) => this.content.axes[axis].number), roles = new Set(points.map(({ role }) => role));
    const entries = this.entries(colouring, looks, points), unnamed = wanted.length - placed.length;
    const grouped = by && entries.length > 0;
    this.used = entries.map(({ code }) => code);
    return {
      traces: [...traces, ...this.labels(placed)], layout: this.layout(images), entries,
      buttons: ["zoom2d", "pan2d", "zoomIn2d", "zoomOut2d"],
      title: `${this.content.title}${grouped ? ` by ${by}` : ""}, on ${this.flat ? "axis" : "axes"} ${numbers.join(" and ")}`,
      notes: [
        this.content.note,
        grouped && `Rows are marked by “${by}”.`,
        this.zoom && "A part of the plane.",
        this.hidden.size && `Hidden: ${this.hidden.size} of the legend's ${entries.length} entries.`,
        ...notes,
        ...Object.keys(MARKS).map((role) => roles.has(role) && MARKS[role].note),
        this.flat && "The model has one axis, so height only keeps the points apart.",
        unnamed && `Labels hidden for lack of room: ${unnamed.toLocaleString("en")}.`,
      ],
      hints: [...hints, "Drag to zoom.", entries.length && "Click a name in the legend to see it alone."],
    };
  }
}
