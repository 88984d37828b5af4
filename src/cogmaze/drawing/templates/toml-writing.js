// Changing a TOML file's text to say something else, and leaving every other line as it is.

const LONGEST_LINE = 72;

const same = (a, b) => JSON.stringify(a) === JSON.stringify(b);
const startsWith = (path, start) => start.every((key, i) => path[i] === key);
const valueAt = (data, path) => path.reduce((value, key) => value?.[key], data);
const quote = (text) => JSON.stringify(text).replace(/\x7f/g, "\\u007f");
const formatKey = (path) => path.map((key) => (/^[\w-]+$/.test(key) ? key : quote(key))).join(".");

function formatValue(value) {
  if (Array.isArray(value)) return `[${value.map(formatValue).join(", ")}]`;
  if (!isTable(value)) return typeof value === "string" ? quote(value) : String(value);
  const pairs = Object.keys(value).map((key) => `${formatKey([key])} = ${formatValue(value[key])}`);
  return pairs.length ? `{ ${pairs.join(", ")} }` : "{}";
}

// A long list of lists or tables gets a line for each.
function formatLines(value) {
  const line = formatValue(value);
  if (line.length <= LONGEST_LINE || !Array.isArray(value) || typeof value[0] !== "object") {
    return line;
  }
  return `[\n${value.map((item) => `    ${formatValue(item)},\n`).join("")}]`;
}

// Return the text of a file that says `wanted`, and is otherwise as like `text` as can be.
function rewriteToml(text, wanted) {
  const { data, statements } = readToml(text.replace(/([^\n])$/, "$1\n"));
  const kept = [];
  for (const statement of statements) {
    const value = statement.path && valueAt(wanted, statement.path);
    if (statement.path && value === undefined) {
      // A section takes the blank line above it along.
      if (!statement.section && kept.at(-1)?.text === "\n") kept.pop();
      continue;
    }
    if (statement.section && !same(value, valueAt(data, statement.path))) {
      statement.text = statement.before + formatLines(value) + statement.after;
    }
    kept.push(statement);
  }
  addMissing(kept, [], wanted, data);
  return kept.map((statement) => statement.text).join("");
}

function addMissing(statements, path, value, earlier) {
  if (statements.some((each) => each.section && same(each.path, path))) return;
  if (earlier === undefined && !(path.length === 1 && isTable(value))) {
    addPair(statements, path, value);
    return;
  }
  if (earlier === undefined) addHeader(statements, path);
  for (const key of Object.keys(value)) {
    addMissing(statements, [...path, key], value[key], earlier?.[key]);
  }
}

function addHeader(statements, path) {
  statements.push({ text: "\n" }, { path, text: `[${formatKey(path)}]\n` });
}

// Put a pair after the last one of its table, or else under that table's header.
function addPair(statements, path, value) {
  const table = path.slice(0, -1);
  const belongs = (each) =>
    each.section
      ? startsWith(each.path, table) && startsWith(table, each.section)
      : same(each.path, table);
  if (table.length && !statements.some(belongs)) addHeader(statements, table);
  const last = statements.findLastIndex(belongs);
  const section = statements[last]?.section ?? table;
  const text = `${formatKey(path.slice(section.length))} = ${formatLines(value)}\n`;
  statements.splice(last + 1, 0, { path, section, text });
}
