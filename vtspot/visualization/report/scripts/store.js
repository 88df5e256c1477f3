// The edited tracks, with undo. Each edit is written to localStorage as a command, not as the
// tracks that it changes, since one moving track can exceed the storage quota.

class TrackStore {
  /** `states[i]` holds the tracks after `commands[0..i)`, and `cursor` indexes the current one. */
  #states;
  #log;
  /** Consecutive commands with this key are one undo step. */
  #coalescingKey = null;
  /** False after localStorage has refused a write. */
  isPersistent = true;
  onChange = () => {};

  constructor(result, clock, storageKey) {
    Object.assign(this, { result, clock, storageKey });
    this.#load();
    addEventListener("storage", (event) => {
      if (event.key !== storageKey) return;
      this.#load();
      this.onChange();
    });
  }

  get tracks() {
    return this.#states[this.#log.cursor];
  }

  get canUndo() {
    return this.#log.cursor > 0;
  }

  get canRedo() {
    return this.#log.cursor < this.#log.commands.length;
  }

  /** Whether the current tracks differ from those last downloaded. */
  get isModified() {
    return this.#log.cursor !== this.#log.savedCursor;
  }

  /** Return an id that no track has had, so that a link or selection never changes its track. */
  getUnusedId() {
    const ids = [
      ...this.result.tracks.map(({ id }) => id),
      ...this.#log.commands.map(({ newId }) => newId ?? 0),
    ];
    return ids.reduce((a, b) => Math.max(a, b), 0) + 1;
  }

  /** Apply `{type, ids, ...arguments}`. An invalid command throws RangeError and changes nothing. */
  execute(command, coalescingKey = null) {
    const log = this.#log;
    const replacesPrevious = coalescingKey !== null && coalescingKey === this.#coalescingKey;
    const index = replacesPrevious ? log.cursor - 1 : log.cursor;
    const tracks = this.#applyCommand(this.#states[index], command);
    log.commands.splice(index, Infinity, command);
    this.#states.splice(index + 1, Infinity, tracks);
    if (log.savedCursor > index) log.savedCursor = -1;
    this.#commit(index + 1, coalescingKey);
  }

  endUndoStep() {
    this.#coalescingKey = null;
  }

  undo() {
    if (this.canUndo) this.#commit(this.#log.cursor - 1);
  }

  redo() {
    if (this.canRedo) this.#commit(this.#log.cursor + 1);
  }

  markSaved() {
    this.#log.savedCursor = this.#log.cursor;
    this.#commit(this.#log.cursor);
  }

  #applyCommand(tracks, command) {
    const targets = tracks.filter((track) => command.ids.includes(track.id));
    const [track] = targets;
    const operations = {
      update: () => [{ ...track, ...command.fields }],
      retime: () => [retimeTrack(track, command.start, command.end, this.clock)],
      setBox: () => [setTrackBox(track, command.polygon)],
      split: () => splitTrack(track, command.time, command.newId, this.clock),
      merge: () => [mergeTracks(targets, this.clock)],
      add: () => [createTrack(command.newId, command.time, tracks, this.result.source, this.clock)],
      delete: () => [],
    };
    const index = track ? tracks.indexOf(track) : tracks.length;
    const others = tracks.filter((other) => !targets.includes(other));
    return others
      .toSpliced(index, 0, ...operations[command.type]())
      .sort((a, b) => a.start - b.start);
  }

  #load() {
    this.#log = { commands: [], cursor: 0, savedCursor: 0 };
    this.#coalescingKey = null;
    try {
      this.#log = JSON.parse(localStorage.getItem(this.storageKey)) ?? this.#log;
    } catch {
      this.isPersistent = false;
    }
    this.#states = [this.result.tracks.map((track) => ({ ...track, origins: [track.id] }))];
    for (const command of this.#log.commands) {
      this.#states.push(this.#applyCommand(this.#states.at(-1), command));
    }
  }

  #commit(cursor, coalescingKey = null) {
    this.#log.cursor = cursor;
    this.#coalescingKey = coalescingKey;
    try {
      localStorage.setItem(this.storageKey, JSON.stringify(this.#log));
      this.isPersistent = true;
    } catch {
      this.isPersistent = false;
    }
    this.onChange();
  }
}
