// What every figure has: a plot, a legend, a caption, and a button that saves them.

function made(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

function keyMark({ outline, colour, hollow }) {
  const paint = hollow ? `fill="none" stroke="${colour}" stroke-width="1.5"` : `fill="${colour}"`;
  return made("span", { innerHTML: `<svg viewBox="-7 -7 14 14"><path d="${outline}" ${paint}/></svg>` }).firstChild;
}

// A kind of figure has `drawn()`, which gives Plotly's `traces` and `layout`, the legend's
// `entries` and the caption's `notes`. It may add `hints` for the screen, `buttons` and a `title`.
class Figure {
  constructor(element, content) {
    Object.assign(this, { element, content, plot: element.querySelector(".plot") });
    this.control("save").addEventListener("click", () => savePicture(this.plot, this.shown));
  }

  control(name) {
    return this.element.querySelector(`.controls [name=${name}]`);
  }

  resize(width) {
    if (!width || width === this.outerWidth) return;
    this.outerWidth = width;
    this.draw();
  }

  draw() {
    const { traces, layout, entries, notes, hints = [], buttons = [], title } = this.drawn();
    const shared = { width: this.outerWidth, margin: { ...MARGIN, autoexpand: false }, font: FONT, showlegend: false, dragmode: false };
    Plotly.react(this.plot, traces, { ...shared, ...layout }, {
      displaylogo: false, displayModeBar: buttons.length > 0, modeBarButtons: [buttons],
      typesetMath: false, doubleClick: false, showTips: false,
    });
    const [caption, hint] = [notes, hints].map((texts) => texts.filter(Boolean).join(" "));
    this.element.querySelector(".status").textContent = caption;
    this.element.querySelector(".hint").textContent = hint;
    this.drawLegend(entries);
    const heading = this.element.querySelector("h3").textContent;
    this.shown = { title: title ?? heading, entries: entries.filter(({ absent }) => !absent), caption };
  }

  drawLegend(entries) {
    const legend = this.element.querySelector(".key"), { scrollTop } = legend;
    const controls = () => [...legend.querySelectorAll("input, button")];
    const focused = controls().indexOf(document.activeElement);
    legend.replaceChildren(...entries.map((entry) => made("span", { className: entry.absent ? "absent" : "" }, ...this.keyOf(entry))));
    legend.scrollTop = scrollTop;
    controls()[focused]?.focus({ preventScroll: true });
  }

  keyOf({ look, text }) {
    return [keyMark(look), text];
  }
}
