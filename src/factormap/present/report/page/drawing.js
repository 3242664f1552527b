// Frames, lines, ellipses and large clouds for Plotly. Nothing here needs WebGL.

const MARGIN = { l: 5.2 * FONT.size, r: 8, t: 30, b: 3.9 * FONT.size };
const AXIS = { gridcolor: GRID, zerolinecolor: RULE, linecolor: RULE, mirror: true };

// Plotly reads tags in any text. It reads %{…} only in templates, which never get users' text.
const plain = (text) => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
const wrapped = (text) => linesOf(text, 36).map(plain).join("<br>");

// The range that holds some values and the origin, with room for labels.
function extentOf(values) {
  const low = values.reduce((a, b) => Math.min(a, b), 0), high = values.reduce((a, b) => Math.max(a, b), 0);
  const spare = 0.07 * (high - low) || 1;
  return [low - spare, high + spare];
}

// Two ranges, with one of them widened so that a frame has one scale on both.
function equalised(ranges, sizes) {
  const unit = Math.max(...ranges.map(([low, high], k) => (high - low) / sizes[k]));
  return ranges.map(([low, high], k) => [-1, 1].map((sign) => (low + high + sign * unit * sizes[k]) / 2));
}

function polylines(paths, line) {
  const along = (k) => paths.flatMap((path) => [...path.map((place) => place[k]), null]);
  return { x: along(0), y: along(1), mode: "lines", line, hoverinfo: "skip" };
}

// The concentration ellipse, at two standard deviations.
function ellipse([x, y], xx, yy, xy) {
  const a = Math.sqrt(xx), b = a ? xy / a : 0, c = Math.sqrt(Math.max(yy - b * b, 0));
  return Array.from({ length: 73 }, (_, k) => {
    const [u, v] = [Math.cos, Math.sin].map((along) => 2 * along((k * Math.PI) / 36));
    return [x + a * u, y + b * u + c * v];
  });
}

// SVG is too slow for a large cloud, so it is painted, and laid under the axes as an image.
function painted(points, [across, up], width, height) {
  const canvas = document.createElement("canvas"), scale = Math.max(devicePixelRatio, 2);
  [canvas.width, canvas.height] = [width * scale, height * scale];
  const brush = canvas.getContext("2d", { willReadFrequently: true }), dense = points.length > 20000;
  const { solid = [], hollow = [] } = Object.groupBy(points, ({ role }) => (role === "supplementary" ? "hollow" : "solid"));
  const move = ({ x, y }, size) => brush.setTransform((scale * size) / 10, 0, 0, (scale * size) / 10, scale * x, scale * y);
  brush.globalAlpha = 0.6;
  for (const point of solid) {
    move(point, dense ? 1.6 : 4);
    brush.fillStyle = point.look.colour;
    if (dense) brush.fillRect(-5, -5, 10, 10);
    else brush.fill(point.look.path);
  }
  Object.assign(brush, { globalAlpha: 1, fillStyle: "white", lineWidth: 2 });
  for (const point of hollow) {
    move(point, hollow.length > 1000 ? 4 : 7);
    brush.strokeStyle = point.look.colour;
    brush.fill(point.look.path);
    brush.stroke(point.look.path);
  }
  return {
    source: canvas.toDataURL(), xref: "x", yref: "y", x: across[0], y: up[1], sizing: "stretch",
    sizex: across[1] - across[0], sizey: up[1] - up[0], layer: "below",
  };
}
