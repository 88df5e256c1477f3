// The page's state: the filters and the selection. It renders the components when either changes.

class Editor {
  #selectedId = null;
  #matches = new Map();
  /** The ids of the listed tracks in the current frame. */
  #activeIds = new Set();
  #cropImages = new Map();
  listedTracks = [];

  constructor(data) {
    const { result } = data;
    this.data = data;
    this.clock = new FrameClock(result, data.firstFrameTime);
    this.store = new TrackStore(result, this.clock, data.storageKey);
    this.player = new Player(data);
    this.viewport = new Viewport(result.source);
    this.timeline = new Timeline(result.settings.start ?? 0, result.source.duration);
    this.table = new TrackTable((track) => this.getCrops(track));
    this.form = new TrackForm(this);

    this.store.onChange = () => this.renderTracks();
    this.player.onChange = () => this.#followPlayer();
    this.viewport.onChange = () => this.renderFrame();
    this.timeline.onSeek = (time) => this.seek(time);
    this.table.onSelect = (id, time) => this.selectTrack(id, time);
    this.table.onCheck = () => this.form.render();
    this.viewport.onClick = () => this.player.togglePlayback();
    this.viewport.onBoxDrawn = (polygon) => {
      this.viewport.isDrawingBox = false;
      this.form.setBox(polygon);
    };
  }

  get selectedTrack() {
    return this.store.tracks.find(({ id }) => id === this.#selectedId);
  }

  /** Return the crops of the tracks that `track` derives from, if taken within its times. */
  getCrops(track) {
    const crops = track.origins.flatMap((id) => this.data.crops[id] ?? []);
    return crops.filter(({ time }) => track.start <= time && time < track.end);
  }

  /** Return the start of the frame that is `step` frames after the current one. */
  getFrameTime(step) {
    return this.clock.getTime(Math.max(0, this.clock.getIndex(this.player.time) + step));
  }

  /** Run the command that `createCommand` returns. If it is invalid, show why and return false. */
  execute(createCommand, coalescingKey = null) {
    showMessage("");
    try {
      this.store.execute(createCommand(), coalescingKey);
      return true;
    } catch (error) {
      if (!(error instanceof RangeError)) throw error;
      showMessage(error.message);
      this.form.render();
      return false;
    }
  }

  /** Select a track, and seek to `time` or else to the frame that shows it, or the query, best. */
  selectTrack(id, time) {
    this.form.commitPendingInput();
    this.#selectedId = id;
    const track = this.selectedTrack;
    if (!track) return this.renderTracks();
    const crops = this.getCrops(track);
    const position = this.#matches.get(id)?.position ?? 0;
    const crop = crops.find((other) => other.position >= position) ?? crops.at(-1);
    const span = track.spans.find(({ last }) => last >= track.best_frame) ?? track.spans[0];
    time ??= crop?.time ?? (span.start + span.end) / 2;
    // Another frame of a ticker shows other words.
    const isUsable = (keyframe) =>
      crops.length > 1 ? keyframe.time === time : findSpan(track, keyframe.time);
    this.player.video.pause();
    this.player.seek(time, isUsable);
    this.viewport.centreOn((findSpan(track, this.player.time) ?? span).polygon);
    this.form.render();
    this.renderFrame();
    this.table.scrollToTrack(track);
  }

  /** Select a track without seeking. It is listed even if it does not pass the filters. */
  revealTrack(id) {
    this.#selectedId = id;
    this.renderTracks();
    this.table.scrollToTrack(this.selectedTrack);
  }

  selectNeighbour(step) {
    let index = this.listedTracks.indexOf(this.selectedTrack);
    if (index >= 0) index += step;
    else
      index = Math.max(
        0,
        this.listedTracks.findIndex(({ end }) => end > this.player.time),
      );
    if (this.listedTracks[index]) this.selectTrack(this.listedTracks[index].id);
  }

  seek(time) {
    this.player.seek(time);
    const byStart = this.listedTracks.toSorted((a, b) => a.start - b.start);
    const latest = byStart.findLast(({ start }) => start <= this.player.time) ?? byStart[0];
    this.table.scrollToTrack(latest);
  }

  /** Step by frames or, without the video, by keyframes. */
  stepFrames(step) {
    const { player } = this;
    player.video.pause();
    if (player.hasVideo)
      return player.seek((this.getFrameTime(step) + this.getFrameTime(step + 1)) / 2);
    const [before, after] = [-1, 1].map((sign) =>
      player.keyframes.filter(({ time }) => sign * (time - player.time) > 0),
    );
    const keyframe = step < 0 ? before.at(-1) : after[0];
    if (keyframe) this.seek(keyframe.time);
  }

  applyFilters() {
    const selectedId = this.#selectedId;
    this.#selectedId = null;
    this.#filterTracks();
    if (this.listedTracks.some(({ id }) => id === selectedId)) this.#selectedId = selectedId;
    this.renderTracks();
    this.table.scrollToTop();
  }

  renderTracks() {
    const { store } = this;
    this.#filterTracks();
    this.table.setTracks(this.listedTracks);
    this.timeline.drawTracks(this.listedTracks);
    this.form.render();
    getElement("count").textContent = `${this.listedTracks.length} of ${store.tracks.length}`;
    getElement("undo").disabled = !store.canUndo;
    getElement("redo").disabled = !store.canRedo;
    getElement("save").classList.toggle("unsaved", store.isModified);
    if (store.isModified && !store.isPersistent) {
      showMessage(
        "This browser does not store your edits. Save the JSON before you close the page.",
      );
    }
    this.renderFrame();
  }

  renderFrame() {
    const { player, viewport } = this;
    const items = this.listedTracks.flatMap((track) => {
      const polygon = findSpan(track, player.time)?.polygon;
      return polygon ? { track, polygon, isSelected: track.id === this.#selectedId } : [];
    });
    const hasFrame = player.hasVideo || !player.keyframe.hidden;
    viewport.draw(items, hasFrame ? [] : items.flatMap(({ track }) => this.#loadCrops(track)));
    this.timeline.movePlayhead(player.time);

    this.#activeIds = new Set(items.map(({ track }) => track.id));
    this.table.highlight(this.#selectedId, this.#activeIds);

    getElement("now").textContent = formatTime(player.time);
    getElement("play").textContent = player.isPlaying ? "Pause" : "Play";
    getElement("play").disabled = !player.hasVideo;
    getElement("zoom").textContent = `${viewport.zoom}×`;
    getElement("labels").ariaPressed = viewport.showsLabels;
  }

  /** Render the current frame, and scroll to the first track that has just appeared. */
  #followPlayer() {
    const previousIds = this.#activeIds;
    this.renderFrame();
    const [newId] = this.#activeIds.difference(previousIds);
    this.table.scrollToTrack(this.listedTracks.find(({ id }) => id === newId));
  }

  #filterTracks() {
    const kind = getElement("kind-filter").value;
    const { tracks } = this.store;
    this.#matches = new Query(getElement("query").value).matchTracks(tracks);
    // The selected track stays listed while an edit makes it fail the filters.
    const isListed = (track) =>
      track.id === this.#selectedId ||
      (this.#matches.has(track.id) && (!kind || track.kind === kind));
    const getRatio = (track) => this.#matches.get(track.id)?.ratio ?? 100;
    // Rows keep their order when a correction raises the score.
    const scores = new Map(this.data.result.tracks.map(({ id, score }) => [id, score]));
    const getScore = (track) => scores.get(track.origins[0]) ?? 1;
    const sortsByScore = getElement("sort-by-score").checked;
    const compare = (a, b) =>
      sortsByScore ? getScore(a) - getScore(b) : getRatio(b) - getRatio(a);
    this.listedTracks = tracks.filter(isListed).sort(compare);
  }

  /** Return `{image, box}` for the crops that stand in for a track where there is no frame. */
  #loadCrops(track) {
    const crops = this.getCrops(track);
    return crops
      .filter(({ time }) => crops.length === 1 || time === this.player.time)
      .map((crop) => {
        if (!this.#cropImages.has(crop)) {
          this.#cropImages.set(
            crop,
            createElement("img", { src: crop.image, onload: () => this.renderFrame() }),
          );
        }
        const box =
          crops.length === 1 ? getBounds(findSpan(track, this.player.time).polygon) : crop.box;
        return { image: this.#cropImages.get(crop), box };
      });
  }
}
