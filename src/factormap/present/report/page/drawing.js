// Points, arrows and labels as Plotly traces. Nothing here needs WebGL.

const MARGIN = { l: 52, r: 8, t: 30, b: 46 };
const MOST_MARKS = 3000, MOST_ARROWS = 200;
const SYMBOLS = [["circle", "●"], ["square", "■"], ["diamond", "◆"], ["triangle-up", "▲"], ["triangle-down", "▼"]];
const RAMP = [[68, 1, 84], [59, 82, 139], [33, 145, 140], [94, 190, 98], [214, 184, 24]];
const AXIS = { gridcolor: "#eef1f4", zerolinecolor: "#98a2ad", linecolor: "#c9d0d8", mirror: true };

// Plotly reads tags in any text. It reads %{…} only in templates, which never get users' text.
const plain = (text) => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
const wrapped = (text) => linesOf(text, 36).map(plain).join("<br>");

function ramp(share) {
  const at = share * (RAMP.length - 1), low = Math.min(Math.floor(at), RAMP.length - 2);
  return `rgb(${RAMP[low].map((c, k) => Math.round(c + (at - low) * (RAMP[low + 1][k] - c)))})`;
}

// A colour and a shape for each level. Rows are too small for shapes alone to tell many apart.
function stylesOf({ levels, ordered }, palette, small) {
  const graded = ordered || (small && levels.length > palette.length);
  const last = Math.max(levels.length - 1 - levels.includes("(missing)"), 1);
  return levels.map((level, k) => {
    const [symbol, glyph] = SYMBOLS[graded ? 0 : k % SYMBOLS.length];
    const colour = graded ? ramp(Math.min(k / last, 1)) : palette[k % palette.length];
    return { colour: level === "(missing)" ? "#9aa3ad" : colour, symbol, glyph };
  });
}

// The ranges that hold the points and the origin, with one scale on both axes if `equal`.
function framing(x, y, width, height, equal) {
  const [across, up] = [x, y].map((values) => {
    const low = values.reduce((a, b) => Math.min(a, b), 0);
    const high = values.reduce((a, b) => Math.max(a, b), 0);
    return { middle: (low + high) / 2, half: 0.57 * (high - low) || 1 };
  });
  if (equal) {
    const unit = Math.max(across.half / width, up.half / height);
    [across.half, up.half] = [unit * width, unit * height];
  }
  return [across, up].map(({ middle, half }) => [middle - half, middle + half]);
}

function segments(pairs, color, width) {
  const along = (k) => pairs.flatMap(([from, to]) => [from[k], to[k], null]);
  return { x: along(0), y: along(1), mode: "lines", line: { color, width }, hoverinfo: "skip" };
}

// SVG is too slow for a large cloud, so it is painted, and laid under the axes as an image.
function painted(points, colourOf, [across, up], width, height) {
  const canvas = document.createElement("canvas"), scale = Math.max(devicePixelRatio, 1);
  [canvas.width, canvas.height] = [width * scale, height * scale];
  const brush = canvas.getContext("2d"), size = points.length > 20000 ? 1.6 : 2.6;
  brush.scale(scale, scale);
  brush.globalAlpha = 0.55;
  for (const point of points) {
    brush.fillStyle = colourOf(point);
    brush.fillRect(point.x - size / 2, point.y - size / 2, size, size);
  }
  return {
    source: canvas.toDataURL(), xref: "x", yref: "y", x: across[0], y: up[1], sizing: "stretch",
    sizex: across[1] - across[0], sizey: up[1] - up[0], layer: "above",
  };
}

function configuration(buttons) {
  return {
    displaylogo: false, displayModeBar: buttons.length > 0, modeBarButtons: [buttons],
    typesetMath: false, doubleClick: false, showTips: false, toImageButtonOptions: { scale: 3 },
  };
}

// Calls `draw` now, and whenever the element's width changes.
function onWidth(element, draw) {
  let known = 0;
  new ResizeObserver(() => {
    const width = element.clientWidth;
    if (width && width !== known) requestAnimationFrame(() => draw(width));
    known = width;
  }).observe(element);
}
