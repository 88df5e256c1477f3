// The track table. Rows vary in height, and exist only for the chunks that are near the view.

const CHUNK_SIZE = 20;
const ESTIMATED_ROW_HEIGHT = 64;
const LOW_SCORE_THRESHOLD = 0.9;

class TrackTable {
  #element = getElement("table");
  #observer;
  #tracks = [];
  #highlights = { selected: new Set(), active: new Set() };
  checkedIds = new Set();
  onSelect = () => {};
  onCheck = () => {};

  /** `getCrops(track)` returns the `{time, image}` items to show in a track's row. */
  constructor(getCrops) {
    this.getCrops = getCrops;
    const update = (entries) => {
      for (const { target, isIntersecting } of entries) {
        if (isIntersecting) this.#fillChunk(target);
        else this.#emptyChunk(target);
      }
    };
    this.#observer = new IntersectionObserver(update, { root: this.#element, rootMargin: "300px" });
  }

  /** Show `tracks` at the same scroll position. */
  setTracks(tracks) {
    const previous = this.#tracks;
    this.#tracks = tracks;
    this.checkedIds = new Set(tracks.map(({ id }) => id).filter((id) => this.checkedIds.has(id)));
    const chunks = this.#element.children;
    const chunkCount = Math.ceil(tracks.length / CHUNK_SIZE);
    while (chunks.length > chunkCount) {
      this.#observer.unobserve(this.#element.lastChild);
      this.#element.lastChild.remove();
    }
    while (chunks.length < chunkCount) {
      const chunk = createElement("div", {
        role: "rowgroup",
        firstIndex: chunks.length * CHUNK_SIZE,
      });
      chunk.style.height = `${CHUNK_SIZE * ESTIMATED_ROW_HEIGHT}px`;
      this.#observer.observe(this.#element.appendChild(chunk));
    }
    for (const chunk of chunks) {
      if (!chunk.firstChild && chunk.firstIndex > 0) continue;
      // Unchanged rows are kept, so that a click that ends an edit still finds its row.
      const rows = new Map(
        [...chunk.children].map((row, index) => [previous[chunk.firstIndex + index], row]),
      );
      this.#setRows(chunk, (track) => rows.get(track) ?? this.#createRow(track));
    }
  }

  /** Mark the selected track, and those that are displayed in the current frame. */
  highlight(selectedId, activeIds) {
    this.#highlights = { selected: new Set([selectedId]), active: new Set(activeIds) };
    for (const row of this.#element.querySelectorAll(".row")) this.#updateRow(row);
  }

  scrollToTrack(track) {
    const index = this.#tracks.indexOf(track);
    if (index < 0) return;
    const chunk = this.#element.children[Math.floor(index / CHUNK_SIZE)];
    // The neighbours too, so that their real heights do not move the row afterwards.
    for (const other of [chunk.previousSibling, chunk, chunk.nextSibling]) {
      if (other) this.#fillChunk(other);
    }
    chunk.children[index % CHUNK_SIZE].scrollIntoView({ block: "nearest" });
  }

  scrollToTop() {
    this.#element.scrollTop = 0;
  }

  #setRows(chunk, getRow) {
    const rows = this.#tracks.slice(chunk.firstIndex, chunk.firstIndex + CHUNK_SIZE).map(getRow);
    for (const row of [...chunk.children]) if (!rows.includes(row)) row.remove();
    for (const [index, row] of rows.entries()) {
      if (chunk.children[index] !== row) chunk.insertBefore(row, chunk.children[index]);
    }
    chunk.style.height = "";
  }

  #fillChunk(chunk) {
    if (!chunk.firstChild) this.#setRows(chunk, (track) => this.#createRow(track));
  }

  #emptyChunk(chunk) {
    if (!chunk.firstChild) return;
    chunk.style.height = `${chunk.getBoundingClientRect().height}px`;
    chunk.replaceChildren();
  }

  #updateRow(row) {
    for (const [name, ids] of Object.entries(this.#highlights))
      row.classList.toggle(name, ids.has(row.trackId));
    row.querySelector("input").checked = this.checkedIds.has(row.trackId);
  }

  #createRow(track) {
    const createCell = (className, ...children) =>
      createElement("div", { className, role: "cell" }, ...children);
    const checkbox = createElement("input", {
      type: "checkbox",
      ariaLabel: `Check track ${track.id}`,
    });
    checkbox.onchange = () => {
      if (checkbox.checked) this.checkedIds.add(track.id);
      else this.checkedIds.delete(track.id);
      this.onCheck();
    };
    const crops = this.getCrops(track).map(({ image, time, width, height }) =>
      createElement("img", {
        src: image,
        alt: "",
        width,
        style: `aspect-ratio: ${width / height}`,
        time,
      }),
    );
    const text = track.text.split("\n").map(escapeControls).join("\n");
    const scoreClass = track.score < LOW_SCORE_THRESHOLD ? "low-score" : "";
    const score = createElement("span", { className: scoreClass }, track.score.toFixed(2));
    const row = createElement(
      "div",
      { className: "row", role: "row", trackId: track.id },
      createElement("label", { role: "cell" }, checkbox),
      createCell("time", `${formatTime(track.start)}\n${formatTime(track.end)}`),
      createElement(
        "div",
        { role: "cell", dir: "auto" },
        createElement("div", { className: "crops" }, ...crops),
        createElement("div", { className: "text" }, text),
      ),
      createCell("details", `#${track.id}  `, score, `\n${track.kind}`),
    );
    row.style.setProperty("--colour", getTrackColour(track));
    row.onclick = ({ target }) => {
      const isCopyingText = !getSelection().isCollapsed && row.contains(getSelection().anchorNode);
      if (!target.closest("label") && !isCopyingText) this.onSelect(track.id, target.time);
    };
    this.#updateRow(row);
    return row;
  }
}
