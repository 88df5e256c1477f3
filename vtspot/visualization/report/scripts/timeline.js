// A bar for each track, and the playhead.

const MAX_LANE_HEIGHT = 16;

class Timeline {
  #canvas = getElement("bars");
  onSeek = () => {};

  constructor(start, end) {
    Object.assign(this, { start, duration: end - start || 1 });
    this.#canvas.onclick = (event) =>
      this.onSeek(start + (event.offsetX / this.#canvas.clientWidth) * this.duration);
  }

  #getFraction(time) {
    return clamp((time - this.start) / this.duration, 0, 1);
  }

  drawTracks(tracks) {
    const context = resetCanvas(this.#canvas);
    const laneEnds = [];
    const bars = tracks
      .toSorted((a, b) => a.start - b.start)
      .map((track) => {
        const freeLane = laneEnds.findIndex((end) => end <= track.start);
        const lane = freeLane < 0 ? laneEnds.length : freeLane;
        laneEnds[lane] = track.end;
        return { track, lane };
      });
    const laneHeight = Math.min(MAX_LANE_HEIGHT, this.#canvas.clientHeight / laneEnds.length);
    for (const { track, lane } of bars) {
      const [left, right] = [track.start, track.end].map(
        (time) => this.#getFraction(time) * this.#canvas.clientWidth,
      );
      context.fillStyle = getTrackColour(track);
      context.fillRect(
        left,
        lane * laneHeight,
        Math.max(1, right - left - 1),
        Math.max(1, laneHeight - 2),
      );
    }
  }

  movePlayhead(time) {
    getElement("playhead").style.left = `${100 * this.#getFraction(time)}%`;
  }
}
