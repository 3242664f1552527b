// Greedy label placement, in pixels: each label takes the nearest free spot, or stays hidden.

const FONT = { family: "system-ui, sans-serif", size: 12, color: "#1d2530" };
const MOST_TRIED = 250, MOST_CHARACTERS = 26, LINE = 15.6;
const GAPS = [7, 16, 28, 42, 58];
const DIRECTIONS = [[1, 0], [-1, 0], [0, -1], [0, 1], [0.7, -0.7], [-0.7, -0.7], [0.7, 0.7], [-0.7, 0.7]];

const ruler = document.createElement("canvas").getContext("2d");
ruler.font = `${FONT.size}px ${FONT.family}`;

// Lines of at most `length` characters, broken between words where possible.
const linesOf = (text, length) => text.match(new RegExp(`\\S.{0,${length - 1}}(?=\\s|$)|\\S{1,${length}}`, "gu")) ?? [""];

// Labels come shortened, so none loses a word here. "variable: level" breaks after the variable.
function folded(label) {
  const parts = label.length > MOST_CHARACTERS ? label.split(/(?<=:) /) : [label];
  return parts.flatMap((part) => linesOf(part, MOST_CHARACTERS));
}

// Boxes are given by their centres, and half their widths and heights.
const overlap = (a, b) => Math.abs(a.x - b.x) < a.w + b.w && Math.abs(a.y - b.y) < a.h + b.h;

// `points` have x, y and label, the most important first. With an `origin`, labels point away
// from it, clear of the arrows. A `large` point has a bold label.
function placeLabels(points, width, height, origin) {
  const tried = points.slice(0, MOST_TRIED), placed = [];
  const taken = tried.map(({ x, y, large }) => ({ x, y, w: large ? 8 : 4, h: large ? 8 : 4 }));
  const free = (box) =>
    box.x > box.w && box.x + box.w < width && box.y > box.h && box.y + box.h < height &&
    !taken.some((other) => overlap(box, other));
  for (const point of tried) {
    const lines = folded(point.label), h = (LINE * lines.length) / 2;
    const w = Math.max(...lines.map((line) => ruler.measureText(line).width)) * (point.large ? 0.58 : 0.5) + 2;
    const outward = ([dx, dy]) => dx * (point.x - origin.x) + dy * (point.y - origin.y);
    const directions = origin ? [...DIRECTIONS].sort((a, b) => outward(b) - outward(a)) : DIRECTIONS;
    const spots = GAPS.flatMap((gap) =>
      directions.map(([dx, dy]) => {
        const reach = gap + (point.large ? 5 : 0), edge = { x: point.x + dx * reach, y: point.y + dy * reach };
        const leader = gap > GAPS[0] ? edge : null;
        return { x: edge.x + Math.sign(dx) * w, y: edge.y + Math.sign(dy) * h, w, h, leader };
      }),
    );
    const spot = spots.find(free);
    if (spot) {
      taken.push(spot);
      placed.push({ ...spot, lines, point });
    }
  }
  return placed;
}
