// A map of labelled points, of which the reader selects some.

class PointMap extends FactorMap {
  markSize = 8;

  constructor(element, map) {
    super(element, map);
    [this.inertias, this.contributing] = [map.inertias, map.contributing].map((axes) => axes.map(unpacked));
    const { select } = map, counts = new Set([10, 20, 50].filter((count) => count < map.count));
    if (typeof select === "number") counts.add(select);
    this.selections = [
      ["Automatic", null], ["All", "all"],
      ...(select === "contributing" || this.contributing.some((own) => own.includes(1)) ? [["Contributing", "contributing"]] : []),
      ...[...counts].sort((a, b) => a - b).map((count) => [`Top ${count}`, count]),
      ...(Array.isArray(select) ? [["Chosen", select]] : []),
    ];
    this.control("select").append(...this.selections.map(([text, own]) => new Option(text, text, own === select, own === select)));
    search.addEventListener("input", () => this.plot.layout && (this.sought() || this.searched) && this.draw());
  }

  // Which points the search keeps. A map that has none of them stays whole.
  sought() {
    const found = search.value.trim() && this.content.details.map(matcher());
    return found && found.includes(true) ? found : null;
  }

  // The first choice of points that can all be named, or else the last.
  chosen(points, select) {
    const options = [...choices(points, select)];
    for (const [k, { chosen, notes }] of options.entries()) {
      const favoured = chosen.filter(({ bold }) => bold);
      const order = favoured.length > MOST_FAVOURED ? chosen : [...new Set([...favoured, ...chosen])];
      const last = k === options.length - 1, placed = this.place(order, chosen, !last);
      if (last || placed.length === chosen.length) return { chosen, notes, placed };
    }
  }

  arrows(points) {
    const tips = points.filter(({ i }) => i >= this.content.count - this.content.arrows);
    if (this.flat || tips.length > MOST_ARROWS) return [];
    return tips.map(({ place, look, role, bold }) => {
      const line = { color: look.colour, width: bold ? 3 : 1, dash: role === "supplementary" ? "dot" : "solid" };
      return { ...polylines([[[0, 0], place]], line), opacity: bold ? 0.9 : 0.5 };
    });
  }

  drawn() {
    const { colouring, plane } = this, looks = looksOf(colouring), sought = (this.searched = this.sought());
    this.frame([]);
    const kept = this.inView(colouring, looks).filter(({ i }) => !sought || sought[i]);
    const ranked = this.ranked(kept, (axis, i) => this.inertias[axis][i]);
    for (const point of ranked) point.contributing = plane.some((axis) => this.contributing[axis][point.i]);
    // What is asked for by name is shown whole, whatever the selection, unless it is a crowd.
    const alone = this.hidden.size > 0 && this.hidden.size === this.used.length - 1;
    const whole = (sought || alone) && ranked.length <= STYLE.room;
    const select = whole ? "all" : this.selections[this.control("select").selectedIndex][1];
    const { chosen: points, placed, notes } = this.chosen(ranked, select);
    const named = this.control("labels").checked, crowded = points.length > MOST_MARKS;
    return this.composed({
      colouring, looks, points, placed: named ? placed : [], wanted: named ? points : [],
      traces: [...this.arrows(points), this.marks(points.slice(0, MOST_MARKS), colouring, crowded ? 0 : 1)],
      images: crowded ? [painted(points, this.ranges, this.width, this.height)] : [],
      notes: [sought && `Only the points that match “${search.value.trim()}”.`, ...notes],
    });
  }
}
