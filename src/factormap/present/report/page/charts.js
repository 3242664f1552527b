// The scree and the dendrogram.

const FIXED = { ...AXIS, mirror: false, fixedrange: true };

class Scree extends Figure {
  drawn() {
    const { series, interpreted } = this.content, count = series[0].values.length;
    const entries = series.map(({ name }, k) => ({ text: name, look: { ...lookOf(k), ...SHAPES[1] } }));
    const traces = series.map(({ values }, k) => ({
      type: "bar", y: values, x0: 1, hovertemplate: "Axis %{x}: %{y:.1%}<extra></extra>",
      marker: { color: lookOf(k).colour, opacity: values.map((_, axis) => (axis < interpreted ? 1 : 0.4)) },
    }));
    const layout = {
      width: Math.min(this.outerWidth, 360 + 60 * count), height: 200 + 8 * FONT.size,
      xaxis: { ...FIXED, title: { text: "Axis" }, tick0: 1, dtick: Math.ceil((2.2 * FONT.size * count) / this.outerWidth) },
      yaxis: { ...FIXED, tickformat: ".1~%" },
    };
    return { traces, layout, entries, notes: [interpreted < count && "The axes that are not interpreted are pale."] };
  }
}

class Dendrogram extends Figure {
  drawn() {
    const { branches, tips, middles, level, title, notes, names } = this.content;
    const ends = [0, tips.length + 1], numbers = Object.keys(middles);
    const traces = [...Map.groupBy(branches, ([, , cluster]) => cluster)].map(([cluster, own]) => {
      const { colour, dash } = cluster ? lookOf(cluster - 1) : { colour: QUIET };
      return polylines(own.map(([x, y]) => x.map((_, k) => [x[k], y[k]])), { color: colour, dash, width: 1.5 });
    });
    traces.push(polylines([ends.map((x) => [x, level])], { color: INK, dash: "dash", width: 1 }));
    const layout = {
      height: 260 + 10 * FONT.size,
      xaxis: { ...FIXED, range: ends, showgrid: false, zeroline: false, tickangle: 0, tickvals: Object.values(middles), ticktext: numbers, title: { text: title } },
      yaxis: { ...FIXED, rangemode: "tozero", title: { text: "Inertia between branches" } },
    };
    const entries = numbers.map((number) => {
      const name = names[number - 1];
      return { text: name === `Cluster ${number}` ? name : `${number}: ${name}`, look: lookOf(number - 1) };
    });
    return { traces, layout, entries, notes: [...notes, `The dashed line cuts it into ${names.length} clusters`].map((note) => `${note}.`) };
  }
}
