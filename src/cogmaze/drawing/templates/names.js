// The names of nodes, and all the places in a task file where they stand.

const loose = (name) => name.trim().toLowerCase();

// Return the name that a spelling means. As in cogmaze, letter case counts only where it must.
function meant(spelling, names) {
  if (names.includes(spelling)) return spelling;
  const fits = names.filter((name) => loose(name) === loose(spelling));
  return fits.length === 1 ? fits[0] : spelling;
}

function freeName(stem, names) {
  let number = 1;
  while (names.includes(meant(stem + number, names))) number++;
  return stem + number;
}

function faultOfName(name, others) {
  if (!name) return "Give it a name.";
  if (name === "?" || name.includes(">")) return 'A name cannot be "?" or hold ">".';
  return others.includes(name) ? `The name "${name}" is taken.` : null;
}

// Put `change(name, key)` in place of each mention of a node, where `key` is a top-level key.
function changeNames(task, change) {
  const routeNames = Object.keys(task.table("routes"));
  const nodes = task.nodes;
  for (const key of Object.keys({ ...task.base, ...task.own })) {
    const name = (given) => {
      const node = meant(String(given), nodes);
      const changed = change(node, key);
      return changed === node ? given : changed;
    };
    const names = (given) => (Array.isArray(given) ? given.map(names) : name(given));
    const asItIs = (given) => given;
    const each = (inner) => (list) => list.map(inner);
    const table = (ofKey, ofValue) => (given) =>
      newTable(Object.entries(given).map(([k, v]) => [ofKey(k), ofValue(v)]));
    const fields = (inner) => (given) =>
      newTable(
        Object.entries(given).map(([k, v]) => [k, Object.hasOwn(inner, k) ? inner[k](v) : v]),
      );
    const approach = (given) => String(given).split(">").map(name).join(">");
    // A route with no name of its own is called by its nodes, as in LF-A-RF.
    const route = (given) => {
      const parts = String(given).split("-");
      const isOfNodes = parts.every((part) => nodes.includes(meant(part, nodes)));
      return isOfNodes && !routeNames.includes(given) ? parts.map(name).join("-") : given;
    };
    const changers = newTable([
      ...[...ROLES, ...CHAINS, "mirror"].map((listed) => [listed, names]),
      ...["zones", "positions", "landmarks"].map((keyed) => [keyed, table(name, asItIs)]),
      ["routes", table(asItIs, names)],
      ["representations", table(asItIs, each(approach))],
      [
        "rewards",
        fields({
          pay: each(fields({ feeders: names, route })),
          alternation: fields({ centre: name, outer: names }),
        }),
      ],
      [
        "simulation",
        fields({
          start: name,
          closed: table(name, names),
          chance: table(name, table(name, asItIs)),
        }),
      ],
    ]);
    if (key in changers) task.set(key, changers[key](task.get(key)));
  }
}
