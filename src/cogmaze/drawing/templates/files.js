// Opening a picture or a task file, and saving the task file.

async function openPicture(file) {
  let bitmap;
  try {
    bitmap = await createImageBitmap(file, { imageOrientation: "from-image" });
  } catch {
    state.message = `The browser cannot show ${file.name}. Open a PNG, JPEG or BMP, or give a TIFF to cogmaze task draw --over.`;
    return;
  }
  const { width, height } = bitmap;
  const upright = Object.assign(document.createElement("canvas"), { width, height });
  upright.getContext("2d").drawImage(bitmap, 0, 0);
  state.picture = { address: upright.toDataURL(), width, height, name: file.name };
  drawBackdrop();
  begin();
}

// The encodings are those that cogmaze reads.
function decode(bytes) {
  const marked = { "255,254": "utf-16le", "254,255": "utf-16be" }[bytes.slice(0, 2)];
  try {
    return new TextDecoder(marked ?? "utf-8", { fatal: true }).decode(bytes);
  } catch {
    return new TextDecoder("windows-1252").decode(bytes);
  }
}

async function openTask(file) {
  const text = decode(new Uint8Array(await file.arrayBuffer())).replace(/\r\n?/g, "\n");
  try {
    readToml(text);
  } catch (error) {
    state.message = `${file.name} was not opened, as it is not a task file. ${error.message}`;
    return;
  }
  replaceText(text);
  state.fileName = file.name;
  begin();
  state.savedText = state.text;
}

function saveTask() {
  const href = URL.createObjectURL(new Blob([state.text], { type: "application/toml" }));
  Object.assign(document.createElement("a"), { href, download: state.fileName }).click();
  state.savedText = state.text;
  state.message = `Look for ${state.fileName} among your downloads. Check it with: cogmaze task show ${state.fileName}`;
}

// Start on a new picture or file. Over a picture, the file comes to say that y runs down.
function begin() {
  if (state.task && state.picture) showText(changed(state.text, () => {}));
  chooseTool("move");
  select(null);
  fitView();
}
