// A figure as a PNG that stands alone: with its titles, its legend and its caption.

const SHARPNESS = 3, PAD = 12;
const HALO = ".textpoint text { paint-order: stroke; stroke: white; stroke-width: 3px; stroke-linejoin: round; }";

// Items that have a `width`, in lines that are no wider than the picture. Each gets its `x`.
function flowed(items, width, gap) {
  const lines = [];
  let x = Infinity;
  for (const item of items) {
    if (x + item.width > width - PAD) {
      lines.push([]);
      x = PAD;
    }
    lines.at(-1).push({ ...item, x });
    x += item.width + gap;
  }
  return lines;
}

function paragraph(text, width, size, colour, bold = false) {
  const words = text.match(/\S{1,30}/gu) ?? [];
  const items = words.map((word) => ({ text: word, width: widthOf(word, bold, size) }));
  return flowed(items, width, widthOf(" ", bold, size)).map((line) => ({
    size, colour, bold, items: [{ x: PAD, text: line.map((word) => word.text).join(" ") }],
  }));
}

function writeLines(brush, lines, top) {
  for (const { size, colour, bold, items } of lines) {
    const y = top + 0.75 * size;
    brush.font = `${bold ? "bold " : ""}${size}px ${FONT.family}`;
    for (const { x, text, look } of items) {
      if (look) {
        brush.save();
        brush.transform(size / 14, 0, 0, size / 14, x + size / 2, y);
        brush.fillStyle = brush.strokeStyle = look.colour;
        brush.lineWidth = 1.5;
        brush[look.hollow ? "stroke" : "fill"](look.path);
        brush.restore();
      }
      brush.fillStyle = colour;
      brush.fillText(text, look ? x + 1.3 * size : x, y);
    }
    top += 1.5 * size;
  }
}

async function savePicture(plot, { title, entries, caption }) {
  const { width, height } = plot.layout, { size } = FONT;
  const address = await Plotly.toImage(plot, { format: "svg", width, height });
  const image = new Image();
  image.src = address.replace(/%3C%2Fsvg%3E$/, (end) => encodeURIComponent(`<style>${HALO}</style>`) + end);
  await image.decode();

  const keys = entries.map((entry) => ({ ...entry, width: 1.3 * size + widthOf(entry.text) }));
  const above = [...paragraph(document.title, width, size, QUIET), ...paragraph(title, width, 1.3 * size, INK, true)];
  const below = [
    ...flowed(keys, width, size).map((items) => ({ size, colour: INK, items })),
    ...paragraph(caption, width, size, QUIET),
  ];
  const [top, bottom] = [above, below].map((lines) => lines.reduce((sum, line) => sum + 1.5 * line.size, PAD));
  const canvas = document.createElement("canvas"), brush = canvas.getContext("2d");
  [canvas.width, canvas.height] = [width * SHARPNESS, (top + height + bottom) * SHARPNESS];
  Object.assign(brush, { fillStyle: "white", textBaseline: "middle" });
  brush.fillRect(0, 0, canvas.width, canvas.height);
  brush.scale(SHARPNESS, SHARPNESS);
  brush.drawImage(image, 0, top, width, height);
  writeLines(brush, above, PAD);
  writeLines(brush, below, top + height);

  const words = `${document.title.slice(0, 50)} ${title.slice(0, 70)}`.toLowerCase().match(/[\p{L}\p{N}]+/gu);
  Object.assign(document.createElement("a"), { href: canvas.toDataURL(), download: `${words.join("-")}.png` }).click();
}
