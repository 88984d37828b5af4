// Reading TOML as statements that keep their own text, so that one can be changed alone.

// With no prototype, a key such as "constructor" is like any other.
const newTable = (entries = []) => Object.setPrototypeOf(Object.fromEntries(entries), null);
const isTable = (value) => typeof value === "object" && !Array.isArray(value);

const SPACE = /[ \t\xa0]*/y;
const GAP = /(?:\s|#.*)*/y;
const LINE_END = /[ \t\xa0]*(?:#[^\n]*)?(?:\n|$)/y;
const STRING = /"""(?:\\[^]|[^\\])*?"{3,5}|'''[^]*?'{3,5}|"(?:\\.|[^"\\\n])*"|'[^'\n]*'/y;
const NUMBER = /0[xob][\da-fA-F_]+|[+-]?(?:0|[1-9][\d_]*)(?:\.\d[\d_]*)?(?:[eE][+-]?\d[\d_]*)?/y;
const ESCAPE = /\\(?:u([\da-fA-F]{4})|U([\da-fA-F]{8})|[ \t]*\n\s*|(.))/g;
const ESCAPED = { b: "\b", t: "\t", n: "\n", f: "\f", r: "\r", '"': '"', "\\": "\\" };

class TomlReader {
  constructor(text) {
    this.text = text;
    this.at = 0;
  }

  fail(cause) {
    throw new Error(`Line ${this.text.slice(0, this.at).split("\n").length}: ${cause}.`);
  }

  // Return the text that a pattern matches here, or null, and move past it.
  take(pattern) {
    pattern.lastIndex = this.at;
    const found = pattern.exec(this.text)?.[0] ?? null;
    this.at += found?.length ?? 0;
    return found;
  }

  need(pattern, what) {
    return this.take(pattern) ?? this.fail(`expected ${what}`);
  }

  string() {
    const quoted = this.take(STRING);
    if (quoted === null) return null;
    const isLong = /^("""|''')/.test(quoted);
    const inner = isLong ? quoted.slice(3, -3).replace(/^\n/, "") : quoted.slice(1, -1);
    if (quoted[0] === "'") return inner;
    return inner.replace(ESCAPE, (_, short, long, letter) => {
      if (short || long) return String.fromCodePoint(parseInt(short || long, 16));
      return letter ? (ESCAPED[letter] ?? this.fail("write a backslash twice")) : "";
    });
  }

  key() {
    const path = [];
    do {
      this.take(SPACE);
      path.push(this.string() ?? this.need(/[\w-]+/y, "a key"));
      this.take(SPACE);
    } while (this.take(/\./y));
    return path;
  }

  assignedKey() {
    const path = this.key();
    this.need(/=/y, "=");
    this.take(SPACE);
    return path;
  }

  value() {
    if (this.take(/\[/y)) {
      const list = [];
      this.items(/\]/y, () => list.push(this.value()));
      return list;
    }
    if (this.take(/\{/y)) {
      const table = newTable();
      this.items(/\}/y, () => this.put(table, this.assignedKey(), this.value()));
      return table;
    }
    const truth = this.take(/true|false/y);
    if (truth) return truth === "true";
    return (
      this.string() ?? Number(this.need(NUMBER, "a number, or text in quotes").replace(/_/g, ""))
    );
  }

  items(closer, readItem) {
    this.take(GAP);
    while (!this.take(closer)) {
      readItem();
      this.take(GAP);
      if (this.take(closer)) return;
      this.need(/,/y, "a comma or a closing bracket");
      this.take(GAP);
    }
  }

  // Return the table that a key names, making it if need be, and its path with the lists' indices.
  enter(table, keys) {
    const path = [];
    for (const key of keys) {
      table = table[key] ??= newTable();
      path.push(key);
      if (Array.isArray(table)) {
        path.push(String(table.length - 1));
        table = table.at(-1);
      }
      if (!isTable(table)) this.fail(`${key} is given twice`);
    }
    return { table, path };
  }

  put(root, keys, value) {
    const { table } = this.enter(root, keys.slice(0, -1));
    if (keys.at(-1) in table) this.fail(`${keys.at(-1)} is given twice`);
    table[keys.at(-1)] = value;
  }
}

// Return a file's data, and its statements. Each has its `text`. A header or a pair has a `path`,
// and a pair has its `section`'s path and the text `before` and `after` its value.
function readToml(text) {
  const reader = new TomlReader(text);
  const data = newTable();
  const statements = [];
  let section = { table: data, path: [] };
  while (reader.at < text.length) {
    const start = reader.at;
    const statement = {};
    reader.take(SPACE);
    const brackets = reader.take(/\[\[?/y);
    if (brackets) {
      const keys = reader.key();
      reader.need(brackets === "[" ? /\]/y : /\]\]/y, "a closing bracket");
      if (brackets === "[[") {
        (reader.enter(data, keys.slice(0, -1)).table[keys.at(-1)] ??= []).push(newTable());
      }
      section = reader.enter(data, keys);
      statement.path = section.path;
      reader.need(LINE_END, "the end of the line");
    } else if (reader.take(LINE_END) === null) {
      const keys = reader.assignedKey();
      statement.path = [...section.path, ...keys];
      statement.section = section.path;
      statement.before = text.slice(start, reader.at);
      reader.put(section.table, keys, reader.value());
      statement.after = reader.need(LINE_END, "the end of the line");
    }
    statements.push({ ...statement, text: text.slice(start, reader.at) });
  }
  return { data, statements };
}
