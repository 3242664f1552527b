// The text of the figures, and the colour, shape and line that tell each group from the others.

const STYLE = data.style;
const [INK, QUIET, RULE, GRID] = STYLE.grey ? ["#222222", "#636363", "#a0a0a0", "#f0f0f0"] : ["#1d2530", "#5a6572", "#98a2ad", "#eef1f4"];
const FONT = { family: "system-ui, sans-serif", size: STYLE.size, color: INK };
const RAMP = STYLE.grey ? [[0, 0, 0], [185, 185, 185]] : [[68, 1, 84], [59, 82, 139], [33, 145, 140], [94, 190, 98], [214, 184, 24]];
const DASHES = ["solid", "dash", "dot", "dashdot", "longdash"];

// Plotly's names, with their outlines in a square from −6 to 6 for legends and painted clouds.
const SHAPES = Object.entries({
  "circle": "M5,0A5,5 0 1 1 -5,0A5,5 0 1 1 5,0Z",
  "square": "M-4.5,-4.5h9v9h-9Z",
  "triangle-up": "M-6,4H6L0,-6Z",
  "diamond": "M6,0L0,6L-6,0L0,-6Z",
  "triangle-down": "M-6,-4H6L0,6Z",
  "cross": "M6,2H2V6H-2V2H-6V-2H-2V-6H2V-2H6Z",
  "triangle-left": "M4,-6V6L-6,0Z",
  "x": "M0,3l3,3l3,-3l-3,-3l3,-3l-3,-3l-3,3l-3,-3l-3,3l3,3l-3,3l3,3Z",
  "triangle-right": "M-4,-6V6L6,0Z",
  "pentagon": "M5.5,-1.8L3.4,4.7H-3.4L-5.5,-1.8L0,-5.8Z",
}).map(([symbol, outline]) => ({ symbol, outline, path: new Path2D(outline) }));

function lookOf(number) {
  const dash = STYLE.grey ? DASHES[number % DASHES.length] : "solid";
  return { colour: STYLE.colours[number], dash, ...SHAPES[number % SHAPES.length] };
}

function ramp(share) {
  const at = share * (RAMP.length - 1), low = Math.min(Math.floor(at), RAMP.length - 2);
  return `rgb(${RAMP[low].map((c, k) => Math.round(c + (at - low) * (RAMP[low + 1][k] - c)))})`;
}

// Only ordered levels share a ramp.
function looksOf({ levels, ordered }) {
  const last = Math.max(levels.length - 1 - levels.includes("(missing)"), 1);
  return levels.map((level, k) => {
    const look = ordered ? { ...lookOf(STYLE.grey ? k : 0), colour: ramp(Math.min(k / last, 1)) } : lookOf(k);
    return level === "(missing)" ? { ...look, colour: RULE } : look;
  });
}
