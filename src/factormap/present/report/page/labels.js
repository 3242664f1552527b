// Label placement, in pixels. Each label takes the nearest spot where it can only be read as its
// own point's: beside it, or at the end of a leader that touches no other label, mark or leader.

const MOST_TRIED = 250, MOST_OBSTACLES = 500, MOST_CHARACTERS = 30, ROUNDS = 12;
const LINE = 1.3 * FONT.size, BESIDE = 3, CLEAR = 3;
const GAPS = [BESIDE, 12, 20, 30, 42, 56, 72, 92, 116, 144];
const DIRECTIONS = [0, 8, 12, 4, 14, 10, 2, 6, 15, 9, 1, 7, 13, 11, 3, 5].map((sixteenths) =>
  [Math.cos, Math.sin].map((along) => +along((sixteenths * Math.PI) / 8).toFixed(3)),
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
  const lines = folded(point.label), h = (LINE * lines.length) / 2;
  const w = Math.max(...lines.map((line) => widthOf(line, point.bold))) / 2 + 1.5;
  const reach = { x: point.x, y: point.y, w: 2 * w + GAPS.at(-1) + 20, h: 2 * h + GAPS.at(-1) + 20 };
  const near = marks.filter((mark) => mark !== point && overlap(mark, reach));
  const apart = near.filter((mark) => !overlap(mark, point, -2)); // no leader avoids the others
  const outward = ([dx, dy]) => dx * (point.x - origin.x) + dy * (point.y - origin.y);
  const directions = origin ? DIRECTIONS.toSorted((a, b) => outward(b) - outward(a)) : DIRECTIONS;
  for (const gap of GAPS) {
    for (const [dx, dy] of directions) {
      const edge = { x: point.x + dx * (gap + point.w), y: point.y + dy * (gap + point.h) };
      const [across, up] = [dx, dy].map((along) => (Math.abs(along) < 0.5 ? along : Math.sign(along)));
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

// `points` are marks with a `label`, the most important first. `frame` has a width and a height,
// and may have an `origin` from which labels point away, clear of the arrows.
// Those that find no room go first in the next round. The round that names the first points wins.
function placeLabels(points, marks, frame) {
  const tried = points.slice(0, MOST_TRIED), obstacles = marks.length > MOST_OBSTACLES ? tried : marks;
  const spots = new Map(tried.map((point) => [point, [...spotsOf(point, obstacles, frame)]]));
  let order = tried, best = { placed: [], named: -1 };
  for (let round = 0; round < ROUNDS && best.named < tried.length; round++) {
    const placed = [], failed = [];
    for (const point of order) {
      const spot = spots.get(point).find((own) => !placed.some((other) => clash(own, other)));
      if (spot) placed.push(spot);
      else failed.push(point);
    }
    const named = Math.min(tried.length, ...failed.map((point) => tried.indexOf(point)));
    if (named > best.named) best = { placed, named };
    const urgent = tried.filter((point) => failed.includes(point)).slice(0, 8);
    order = [...new Set([...urgent, ...order])];
  }
  return best.placed;
}
