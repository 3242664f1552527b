// Which points a map shows: the rule of `maps.choices`, for whichever plane the reader picks.

const ROLES = ["active", "passive", "supplementary", "explanatory"], FEWEST_NAMED = 5;
const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

// Counts that fall by about a tenth at each step.
function* falling(most, fewest) {
  for (let count = most; count > fewest; count = Math.floor(0.9 * count)) yield count;
  yield fewest;
}

function told(points, chosen, above) {
  return ROLES.map((role) => {
    const [had, has] = [points, chosen].map((own) => own.filter((point) => point.role === role).length);
    const whole = counted(had, `${role} point`), some = has.toLocaleString("en");
    if (has === had) return "";
    if (!has) return `${whole} left out.`;
    if (role !== "active") return `The ${some} most telling of ${whole}.`;
    return above ? `The ${some} of ${whole} that contribute above the mean.` : `The ${some} most contributing of ${whole}.`;
  });
}

// What `select` allows of some ranked points, fullest first. Draw the first that can be named.
function* choices(points, select) {
  if (Array.isArray(select)) {
    const wanted = new Set(select), chosen = points.filter(({ i }) => wanted.has(i));
    return yield { chosen, notes: [`${chosen.length} chosen of ${counted(points.length, "point")}.`] };
  }
  if (select === "all" || (select === null && points.length <= STYLE.room)) yield { chosen: points, notes: [] };
  if (select === "all" || (select === null && points.length <= FEWEST_NAMED)) return;
  const having = (role) => points.filter((point) => point.role === role);
  const active = having("active"), others = [...having("explanatory"), ...having("supplementary")];
  const above = active.filter((point) => point.contributing);
  const choice = (main, more) => {
    const chosen = [...main, ...others.slice(0, more)];
    const all = main.length === above.length && main.every((point) => point.contributing);
    return { chosen, notes: told(points, chosen, all) };
  };
  const byCount = typeof select === "number";
  if (byCount && !active.length) return yield choice([], select);
  const main = byCount ? active.slice(0, select) : select === null && !above.length ? active : above;
  // Beside active points, the others give way until they are a quarter of the map.
  const fewest = Math.min(others.length, main.length ? Math.max(Math.ceil(main.length / 3), 4) : 1);
  const most = Math.min(others.length, Math.max(STYLE.room - main.length, fewest));
  if (select !== null || main.length <= 1.5 * STYLE.room) {
    for (const more of falling(most, fewest)) yield choice(main, more);
  }
  if (select === null && main.length > FEWEST_NAMED) {
    for (const count of falling(Math.min(main.length - 1, 1.5 * STYLE.room), FEWEST_NAMED)) {
      yield choice(main.slice(0, count), Math.min(fewest, Math.ceil(count / 3)));
    }
  }
}
