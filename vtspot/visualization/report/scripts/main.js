// Starts the editor, and binds the buttons, the keys and the URL fragment to it.

const data = JSON.parse(getElement("data").textContent);
const editor = new Editor(data);
const { store, player, viewport, form } = editor;

/** The action of each button, by its id. */
const ACTIONS = {
  undo: () => store.undo(),
  redo: () => store.redo(),
  play: () => player.togglePlayback(),
  "previous-frame": () => editor.stepFrames(-1),
  "next-frame": () => editor.stepFrames(1),
  "mark-start": () => form.markStart(),
  "mark-end": () => form.markEnd(),
  add: () => form.addTrack(),
  split: () => form.splitTrack(),
  merge: () => form.mergeTracks(),
  delete: () => form.deleteTracks(),
  "choose-copy": () => getElement("copy").click(),
  fullscreen: () =>
    document.fullscreenElement
      ? document.exitFullscreen()
      : getElement("viewer").requestFullscreen(),
  labels() {
    viewport.showsLabels = !viewport.showsLabels;
    editor.renderFrame();
  },
  zoom() {
    viewport.cycleZoom();
    editor.renderFrame();
  },
  "draw-box"() {
    viewport.isDrawingBox = !viewport.isDrawingBox;
    editor.renderTracks();
  },
};

/** Keys that work everywhere. */
const GLOBAL_SHORTCUTS = {
  "ctrl+z": ACTIONS.undo,
  "ctrl+shift+z": ACTIONS.redo,
  "ctrl+y": ACTIONS.redo,
  "ctrl+s": () => saveFile("json"),
  "ctrl+enter": () => editor.selectNeighbour(1),
};
/** Keys that work unless a field needs them. */
const SHORTCUTS = {
  arrowup: () => editor.selectNeighbour(-1),
  arrowdown: () => editor.selectNeighbour(1),
  arrowleft: ACTIONS["previous-frame"],
  arrowright: ACTIONS["next-frame"],
  "shift+arrowleft": () => editor.seek(player.time - 1),
  "shift+arrowright": () => editor.seek(player.time + 1),
  " ": ACTIONS.play,
  enter: () => form.focusText(),
  "[": ACTIONS["mark-start"],
  "]": ACTIONS["mark-end"],
  delete: ACTIONS.delete,
  l: ACTIONS.labels,
  z: ACTIONS.zoom,
  f: ACTIONS.fullscreen,
};

function findShortcut(key, target) {
  const isVerticalArrow = ["arrowup", "arrowdown"].includes(key);
  if (isVerticalArrow && !target.matches("textarea")) return SHORTCUTS[key];
  // In the search field, Ctrl+Z undoes the typing.
  if (target.id === "query" && key !== "ctrl+s")
    return key === "enter" ? SHORTCUTS.arrowdown : undefined;
  if (target.matches("textarea, select, input:not([type=checkbox])")) {
    return key === "escape" ? () => target.blur() : GLOBAL_SHORTCUTS[key];
  }
  const activatesControl = [" ", "enter"].includes(key) && target.matches("button, input");
  return activatesControl ? undefined : (GLOBAL_SHORTCUTS[key] ?? SHORTCUTS[key]);
}

function handleKey(event) {
  if (!event.key || event.isComposing || event.altKey) return;
  const modifiers = [(event.ctrlKey || event.metaKey) && "ctrl", event.shiftKey && "shift"];
  const key = [...modifiers, event.key.toLowerCase()].filter(Boolean).join("+");
  const action = findShortcut(key, event.target);
  if (!action) return;
  event.preventDefault();
  action();
}

function saveFile(format) {
  form.commitPendingInput();
  getElement("save-menu").hidePopover();
  // Another name than the original's, as `vtspot export` names its outputs after the JSON file.
  downloadFile(
    `${data.stem}.edited.${format}`,
    SERIALIZERS[format]({ ...data.result, tracks: store.tracks }, data),
  );
  if (format === "json") store.markSaved();
}

async function openVideo(url, delay) {
  getElement("fallback").hidden = await player.open(url, delay);
}

async function openCopy() {
  const [file] = getElement("copy").files;
  if (!file) return;
  const url = URL.createObjectURL(file);
  getElement("copy").value = "";
  showMessage(`Comparing ${file.name} with the keyframes…`);
  try {
    await openVideo(url, await measureCopyDelay(url, data));
    showMessage("");
  } catch (error) {
    URL.revokeObjectURL(url);
    showMessage(`${file.name} cannot be used: ${error.message}.`);
  }
}

/** Go to `#track=ID&t=SECONDS`; either may be omitted. */
function followFragment() {
  const parameters = new URLSearchParams(location.hash.slice(1));
  const time = parseFloat(parameters.get("t"));
  const track = store.tracks.find(({ id }) => `${id}` === parameters.get("track"));
  if (track) {
    editor.revealTrack(track.id);
    editor.selectTrack(track.id, Number.isFinite(time) ? time : undefined);
  } else if (Number.isFinite(time)) {
    editor.seek(time);
  }
}

for (const [id, action] of Object.entries(ACTIONS)) {
  getElement(id).onclick = (event) => {
    // After a mouse click, Space and Enter stay shortcuts instead of pressing the button again.
    if (event.detail) event.currentTarget.blur();
    action();
  };
}
for (const button of getElement("save-menu").children)
  button.onclick = () => saveFile(button.dataset.format);
getElement("fullscreen").hidden = !document.fullscreenEnabled;
getElement("duration").textContent = ` / ${formatTime(player.duration)}`;
getElement("filters").oninput = () => editor.applyFilters();
getElement("copy").onchange = openCopy;
addEventListener("keydown", handleKey);
addEventListener("hashchange", followFragment);
// After Back, the browser restores the filters' values just before this event, and fires no input.
addEventListener("pageshow", () => editor.renderTracks());
addEventListener("pagehide", () => {
  // Store without rendering: images cannot load while the page is being hidden.
  const { onChange } = store;
  store.onChange = () => {};
  form.commitPendingInput();
  store.onChange = onChange;
});
addEventListener(
  "beforeunload",
  (event) => store.isModified && !store.isPersistent && event.preventDefault(),
);
new ResizeObserver(() => editor.renderTracks()).observe(getElement("stage"));

editor.renderTracks();
player.seek(data.result.settings.start ?? 0);
followFragment();
if (data.videoUrl) openVideo(data.videoUrl);
