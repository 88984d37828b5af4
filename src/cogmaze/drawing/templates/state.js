// The page's state. The task file's text is all that is edited, and undo is a list of texts.

const state = {
  text: GIVEN.text,
  savedText: GIVEN.text,
  fileName: GIVEN.fileName,
  task: null, // It is null while the text cannot be read, and `fault` says why.
  fault: "",
  hints: [],
  past: [],
  future: [],
  picture: GIVEN.picture, // { address, width, height, name }
  tool: "move",
  selected: null, // { node }, { edge } or { path }, with the index of a `corner` if one is picked.
  clicks: [], // The points of a shape that is being drawn.
  pointer: null,
  message: "",
  isTyping: false,
};

function showText(text) {
  state.text = text;
  try {
    state.task = new Task(text);
    state.hints = hintsFor(state.task);
  } catch (error) {
    state.task = null;
    state.fault = error instanceof TypeError ? "A key has the wrong kind of value." : error.message;
  }
}

function remember(earlier) {
  if (earlier === state.text) return;
  state.past.push(earlier);
  state.future = [];
}

function replaceText(text) {
  const earlier = state.text;
  showText(text);
  remember(earlier);
}

// Return a text as it is after `change(task)`, with the positions kept in step with the zones.
function changed(text, change) {
  const task = new Task(text);
  const layout = () => JSON.stringify([task.get("zones"), task.get("y_down")]);
  const [earlier, follows] = [layout(), task.positionsFollowZones];
  if (state.picture) task.set("y_down", true);
  change(task);
  if (follows && layout() !== earlier && !task.get("grid")) task.takePositionsFromZones(round);
  return task.write();
}

function edit(change) {
  replaceText(changed(state.text, change));
}

// Undo takes from the past and gives to the future, and redo does the reverse.
function travel(from, to) {
  if (!from.length) return;
  to.push(state.text);
  showText(from.pop());
  select(null);
}

function select(item) {
  state.selected = item;
  state.clicks = [];
}

// Return the node, edge or shape that an item is, or is a handle of.
function ownerOf(item) {
  return { node: item?.node, edge: item?.edge, path: item?.path };
}

// The box that the picture or the track fills.
function backdropBox() {
  if (state.picture)
    return [
      [0, 0],
      [state.picture.width, state.picture.height],
    ];
  return (
    GIVEN.track?.box ?? [
      [0, 0],
      [800, 600],
    ]
  );
}

// Keep about a thousandth of the backdrop's size: whole pixels, or millimetres of a track in metres.
function round(number) {
  const decimals = Math.ceil(Math.log10(500 / distance(...backdropBox())));
  return Number(number.toFixed(Math.max(0, decimals)));
}

function rounded({ centre, radius, polygon }) {
  if (polygon) return { polygon: polygon.map((corner) => corner.map(round)) };
  return { centre: centre.map(round), radius: round(radius) || radius };
}
