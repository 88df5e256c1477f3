// The fields and buttons that edit the selected track. Each edit is a command of the store.

class TrackForm {
  #fields = Object.fromEntries(["text", "start", "end", "kind"].map((id) => [id, getElement(id)]));

  constructor(editor) {
    this.editor = editor;
    const { text, start, end, kind } = this.#fields;
    // Text is stored at every keystroke, so that a reload loses none. It counts as proofread.
    text.oninput = () => {
      const fields = { text: text.value, ...EDITED_FIELDS };
      this.#editSelected({ type: "update", fields }, "text");
    };
    text.onblur = () => editor.store.endUndoStep();
    kind.onchange = () => this.#editSelected({ type: "update", fields: { kind: kind.value } });
    start.onchange = end.onchange = () => this.commitPendingInput();
  }

  render() {
    const { selectedTrack: track, table, viewport } = this.editor;
    const values = track && {
      ...track,
      start: formatTime(track.start),
      end: formatTime(track.end),
    };
    for (const [name, field] of Object.entries(this.#fields)) {
      const value = values?.[name] ?? "";
      // Assigning moves the caret.
      if (field.value !== value) field.value = value;
    }
    getElement("fields").disabled =
      getElement("split").disabled =
      getElement("draw-box").disabled =
        !track;
    getElement("merge").disabled = table.checkedIds.size < 2;
    getElement("delete").disabled = !track && !table.checkedIds.size;
    getElement("draw-box").ariaPressed = viewport.isDrawingBox;
  }

  /** Store the time that is being typed, if there is one. */
  commitPendingInput() {
    const track = this.editor.selectedTrack;
    for (const name of ["start", "end"]) {
      const field = this.#fields[name];
      if (!track || field.value === formatTime(track[name])) continue;
      return this.#retime(() => ({ [name]: parseTime(field.value) }));
    }
  }

  focusText() {
    this.#fields.text.focus();
  }

  markStart() {
    this.#retime(() => ({ start: this.editor.getFrameTime(0) }));
  }

  markEnd() {
    this.#retime(() => ({ end: this.editor.getFrameTime(1) }));
  }

  setBox(polygon) {
    this.#editSelected({ type: "setBox", polygon });
  }

  addTrack() {
    const newId = this.editor.store.getUnusedId();
    if (
      !this.editor.execute(() => ({
        type: "add",
        ids: [],
        time: this.editor.getFrameTime(0),
        newId,
      }))
    )
      return;
    this.editor.revealTrack(newId);
    this.focusText();
  }

  splitTrack() {
    const newId = this.editor.store.getUnusedId();
    if (this.#editSelected({ type: "split", time: this.editor.getFrameTime(0), newId })) {
      this.editor.revealTrack(newId);
    }
  }

  mergeTracks() {
    const { store, table } = this.editor;
    const ids = store.tracks.map(({ id }) => id).filter((id) => table.checkedIds.has(id));
    table.checkedIds.clear();
    if (this.editor.execute(() => ({ type: "merge", ids }))) this.editor.revealTrack(ids[0]);
  }

  deleteTracks() {
    const { table, listedTracks, selectedTrack } = this.editor;
    if (table.checkedIds.size)
      return this.editor.execute(() => ({ type: "delete", ids: [...table.checkedIds] }));
    const index = listedTracks.indexOf(selectedTrack);
    const neighbour = listedTracks[index + 1] ?? listedTracks[index - 1];
    if (this.#editSelected({ type: "delete" }) && neighbour) this.editor.selectTrack(neighbour.id);
  }

  #editSelected(command, field = null) {
    const track = this.editor.selectedTrack;
    if (!track) return false;
    return this.editor.execute(
      () => ({ ...command, ids: [track.id] }),
      field && `${field}:${track.id}`,
    );
  }

  #retime(getTimes) {
    const track = this.editor.selectedTrack;
    if (!track) return;
    this.editor.execute(() => {
      const { start, end } = { ...track, ...getTimes() };
      const { duration } = this.editor.data.result.source;
      if (start >= duration) {
        throw new RangeError(
          `The start (${formatTime(start)}) is after the video's end (${formatTime(duration)}).`,
        );
      }
      return {
        type: "retime",
        ids: [track.id],
        start: roundTime(start),
        end: roundTime(Math.min(end, duration)),
      };
    });
  }
}
