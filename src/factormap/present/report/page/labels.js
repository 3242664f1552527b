// Label placement, in pixels. Each label takes the nearest spot where it can only be read as its
// own point's: beside it, or at the end of a leader that touches no other label, mark or leader.

const MOST_TRIED = 250, MOST_OBSTACLES = 500, MOST_CHARACTERS = 30, PATIENCE = 300, MOST_COVERED = 0.27;
const LINE = 1.3 * FONT.size, BESIDE = 3, CLEAR = 3;
const GAPS = [BESIDE, 12, 20, 30, 42, 56, 72, 92, 116, 144, 180];
const DIRECTIONS = [0, 180, 270, 90, ...[45, 15, 75, 30, 60].flatMap((angle) => [-angle, 180 + angle, angle, 180 - angle])].map(
  (degrees) => [Math.cos, Math.sin].map((along) => +along((degrees * Math.PI) / 180).toFixed(3)),
);

const ruler = document.createElement("canvas").getContext("2d");

function widthOf(text, bold = false, size = FONT.size) {
  ruler.font = `${bold ? "bold " : ""}${size}px ${FONT.family}`;
  return ruler.measureText(text).width;
}

// Lines of at most `length` characters, broken between words where possible.
const linesOf = (text, length) => text.match(new RegExp(`\\S.{0,${length - 1}}(?=\\s|$)|\\S{1,${length}}`, "gu")) ?? [""];

// Labels come shortened, so none loses a word here. "variable: level" breaks after the variable.
function folded(label) {
  const parts = label.length > MOST_CHARACTERS ? label.split(/(?<=:) /) : [label];
  return parts.flatMap((part) => linesOf(part, MOST_CHARACTERS));
}

function textOf({ label, bold }) {
  const lines = folded(label);
  return { lines, w: Math.max(...lines.map((line) => widthOf(line, bold))) / 2 + 1.5, h: (LINE * lines.length) / 2 };
}

// Boxes are given by their centres, and half their widths and heights. So are marks.
const overlap = (a, b, gap = 0) => Math.abs(a.x - b.x) < a.w + b.w + gap && Math.abs(a.y - b.y) < a.h + b.h + gap;
const turn = (from, to, { x, y }) => (to.x - from.x) * (y - from.y) - (to.y - from.y) * (x - from.x);
const crosses = ([a, b], [c, d]) => turn(a, b, c) * turn(a, b, d) < 0 && turn(c, d, a) * turn(c, d, b) < 0;

function touches([from, to], box, gap) {
  const w = Math.abs(to.x - from.x) / 2, h = Math.abs(to.y - from.y) / 2;
  if (!overlap({ x: (from.x + to.x) / 2, y: (from.y + to.y) / 2, w, h }, box, gap)) return false;
  return Math.abs(turn(from, to, box)) < 2 * (h * (box.w + gap) + w * (box.h + gap));
}

// The spots for a point's label that the marks and the frame leave free, the nearest first.
function* spotsOf(point, marks, { width, height, origin }) {
  const { lines, w, h } = textOf(point);
  const reach = { x: point.x, y: point.y, w: 2 * w + GAPS.at(-1) + 20, h: 2 * h + GAPS.at(-1) + 20 };
  const near = marks.filter((mark) => mark !== point && overlap(mark, reach));
  const apart = near.filter((mark) => !overlap(mark, point, -2)); // no leader avoids the others
  const outward = ([dx, dy]) => dx * (point.x - origin.x) + dy * (point.y - origin.y);
  const directions = origin ? DIRECTIONS.toSorted((a, b) => outward(b) - outward(a)) : DIRECTIONS;
  for (const gap of GAPS) {
    for (const [dx, dy] of directions) {
      const edge = { x: point.x + dx * (gap + point.w), y: point.y + dy * (gap + point.h) };
      const [across, up] = [dx, dy].map((along) => (Math.abs(along) < 0.4 ? along : Math.sign(along)));
      const box = { x: edge.x + across * w, y: edge.y + up * h, w, h };
      if (box.x < w || box.x + w > width || box.y < h || box.y + h > height || overlap(box, point)) continue;
      const leader = gap > BESIDE ? [point, edge] : null;
      if (near.some((mark) => overlap(box, mark, leader ? 1 : BESIDE + 2))) continue;
      if (!leader || !apart.some((mark) => touches(leader, mark, -0.5))) yield { ...box, leader, lines, point, side: Math.trunc(across) };
    }
  }
}

function clash(a, b) {
  if (overlap(a, b, 1)) return true;
  if ((a.leader && touches(a.leader, b, CLEAR)) || (b.leader && touches(b.leader, a, CLEAR))) return true;
  return Boolean(a.leader && b.leader) && crosses(a.leader, b.leader);
}

// Names the points in order. One that has no free spot evicts the labels that have moved least,
// which then look again. When patience ends, this gives the longest run of points that was named.
function firstNamed(points, spotsFor) {
  const placed = new Map(), moves = new Map(points.map((point) => [point, 1]));
  let best = [];
  for (let patience = PATIENCE; patience > 0; ) {
    const point = points.find((own) => !placed.has(own));
    if (!point) break;
    let cheapest = { cost: Infinity };
    for (const spot of spotsFor(point)) {
      let cost = 0;
      for (const [other, own] of placed) if (clash(spot, own) && (cost += moves.get(other)) >= cheapest.cost) break;
      if (cost < cheapest.cost) cheapest = { cost, spot };
      if (!cost) break;
    }
    if (!cheapest.spot) break;
    for (const [other, own] of placed) if (clash(cheapest.spot, own)) placed.delete(other);
    placed.set(point, cheapest.spot);
    moves.set(point, moves.get(point) + 1);
    if (cheapest.cost) patience--;
    if (placed.size > best.length) best = [...placed.values()];
  }
  return best;
}

// `points` are marks with a `label`, the most important first. `frame` has a width and a height,
// and may have an `origin` from which labels point away, clear of the arrows.
// With `allOrNone`, it gives up if a point cannot be named, or if labels would crowd the frame.
function placeLabels(points, marks, frame, allOrNone = false) {
  const tried = points.slice(0, MOST_TRIED), obstacles = marks.length > MOST_OBSTACLES ? tried : marks;
  const known = new Map();
  const spotsFor = (point) => known.get(point) ?? known.set(point, [...spotsOf(point, obstacles, frame)]).get(point);
  const covered = tried.map(textOf).reduce((sum, { w, h }) => sum + 4 * w * h, 0) / (frame.width * frame.height);
  if (allOrNone && (covered > MOST_COVERED || tried.some((point) => spotsOf(point, obstacles, frame).next().done))) return [];
  const first = firstNamed(allOrNone ? tried : tried.filter((point) => spotsFor(point).length), spotsFor);
  if (allOrNone && first.length < points.length) return [];
  // Each label comes as near as it now can, and the other points take what room is left.
  const placed = new Map(first.map((spot) => [spot.point, spot]));
  for (const point of [...placed.keys(), ...tried]) {
    placed.delete(point);
    const others = [...placed.values()], spot = spotsFor(point).find((own) => !others.some((other) => clash(own, other)));
    if (spot) placed.set(point, spot);
  }
  return [...placed.values()];
}
