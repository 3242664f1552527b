// The map of the rows, with the mean points and the ellipses of their groups.

class RowMap extends FactorMap {
  constructor(element, map) {
    super(element, map);
    this.markSize = map.count > 100 ? 5.5 : 8;
    this.distances = unpacked(map.distances);
    this.control("colour").append(new Option(this.flat ? "cos²" : "cos² on the plane"));
  }

  get colouring() {
    if (super.colouring) return super.colouring;
    const plane = this.plane.map((axis) => this.coordinates[axis]);
    const codes = this.distances.map((distance, i) => {
      const cos2 = plane.reduce((sum, values) => sum + (values[i] / distance) ** 2, 0);
      return Math.min(Math.floor(5 * cos2), 4) || 0;
    });
    const levels = ["0 to 0.2", "0.2 to 0.4", "0.4 to 0.6", "0.6 to 0.8", "0.8 to 1"];
    return { name: "cos²", levels, codes, ordered: true };
  }

  // The mean point and the ellipse of each level, if the reader wants them.
  subclouds({ subclouds }) {
    const box = this.control("ellipses"), [a, b] = this.plane;
    if (box) box.disabled = !subclouds;
    if (!box?.checked || !subclouds) return [];
    return subclouds.flatMap((own, code) => {
      if (!own) return [];
      const mean = unpacked(own.mean), covariances = unpacked(own.covariances), place = [mean[a], mean[b]];
      const covariance = (j, k) => covariances[j * mean.length + k];
      return { code, place, rim: ellipse(place, covariance(a, a), covariance(b, b), covariance(a, b)) };
    });
  }

  drawn() {
    const { colouring } = this, looks = looksOf(colouring), every = this.subclouds(colouring);
    this.frame(every.flatMap(({ rim }) => rim));
    const subclouds = every.filter(({ code }) => !this.hidden.has(code));
    const means = subclouds.flatMap(({ place, code }) => {
      const mark = this.mark(place, "mean", code, looks[code]);
      return mark ? { ...mark, label: colouring.levels[code] } : [];
    });
    const rows = this.inView(colouring, looks), crowded = rows.length > MOST_MARKS;
    const named = this.control("labels")?.checked ? this.ranked([...rows], (axis, i) => this.coordinates[axis][i] ** 2) : [];
    const { apart = [], others = [] } = Object.groupBy(rows, ({ role }) => (role === "supplementary" ? "apart" : "others"));
    const readable = [...others, ...apart].slice(-MOST_MARKS), wanted = [...means, ...named];
    const rims = subclouds.map(({ rim, code }) => ({
      ...polylines([rim], { color: looks[code].colour, dash: looks[code].dash, width: 1.6 * PEN }), name: "ellipse",
    }));
    return this.composed({
      colouring, looks, points: [...rows, ...means], wanted, placed: this.place(wanted, wanted),
      by: colouring.name, notes: [],
      traces: [
        this.marks(readable, colouring, crowded ? 0 : this.markSize < 8 ? 0.7 : 1),
        ...rims,
        ...(means.length ? [this.marks(means, colouring, 1)] : []),
      ],
      images: crowded ? [painted(rows, this.ranges, this.width, this.height)] : [],
      hints: [crowded && `Zoom in to ${MOST_MARKS.toLocaleString("en")} points or fewer to read every one.`],
    });
  }
}
