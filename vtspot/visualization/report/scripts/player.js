// The video, or the embedded keyframes where it cannot be played. Times are those of the result.

const waitForEvent = (target, type) =>
  new Promise((resolve) => target.addEventListener(type, resolve, { once: true }));

/**
 * Load `url` and return the media time of its first frame, or null if it cannot be played. A
 * container's timestamps need not start at 0, and browsers differ in whether they shift them.
 */
function loadVideo(video, url) {
  return new Promise((resolve) => {
    video.src = url;
    video.onerror = () => resolve(null);
    // A browser that lacks only the video codec plays the audio and reports no error.
    video.onloadedmetadata = () => video.videoWidth || resolve(null);
    video.requestVideoFrameCallback((_, frame) => resolve(frame.mediaTime));
  });
}

class Player {
  video = getElement("video");
  keyframe = getElement("keyframe");
  hasVideo = false;
  /** The media time minus the result's time. */
  #offset = 0;
  onChange = () => {};

  constructor({ keyframes, firstFrameTime, result }) {
    Object.assign(this, { keyframes, firstFrameTime });
    this.duration = result.source.duration;
    this.coversVideoEnd = result.complete && !result.settings.end;
    /** The time that is displayed, and the one last requested, which a keyframe only approximates. */
    this.time = this.requestedTime = 0;
    this.video.onplay = () => this.onChange();
    this.video.onpause = () => this.#synchronize();
    this.#followFrames();
  }

  get isPlaying() {
    return this.hasVideo && !this.video.paused;
  }

  /** Return whether `url`, which lags the result by `delay` seconds, can be played. */
  async open(url, delay = 0) {
    this.hasVideo = false;
    let mediaTime = await loadVideo(this.video, url);
    const { seekable } = this.video;
    const isSeekable = seekable.length > 0 && seekable.end(0) > 0;
    if (mediaTime !== null && !isSeekable && this.video.src.startsWith("http")) {
      // A server without range requests allows no seeking, so download the whole file.
      showMessage("Downloading the video, as the server does not support range requests…");
      const blob = await fetch(url)
        .then((response) => response.blob())
        .catch(() => null);
      mediaTime = blob && (await loadVideo(this.video, URL.createObjectURL(blob)));
      showMessage("");
    }
    this.hasVideo = mediaTime !== null;
    if (this.hasVideo) {
      this.#offset = mediaTime - this.firstFrameTime + delay;
      this.video.onerror = () => showMessage("The browser cannot decode this part of the video.");
      this.seek(this.requestedTime);
    }
    this.onChange();
    return this.hasVideo;
  }

  /** Without the video, show the nearest of the keyframes that pass `isUsable`, if there is one. */
  seek(time, isUsable = () => true) {
    this.time = this.requestedTime = clamp(time, 0, this.duration - 2 * TIME_TOLERANCE);
    this.video.style.opacity = this.hasVideo ? 1 : 0;
    if (this.hasVideo) {
      this.video.currentTime = this.time + this.#offset + TIME_TOLERANCE;
      this.keyframe.hidden = true;
    } else {
      const candidates = this.keyframes.filter(isUsable);
      const [nearest] = candidates.sort(
        (a, b) => Math.abs(a.time - time) - Math.abs(b.time - time),
      );
      this.keyframe.hidden = !nearest;
      if (nearest) [this.keyframe.src, this.time] = [nearest.image, nearest.time];
    }
    this.onChange();
  }

  togglePlayback() {
    if (this.isPlaying) this.video.pause();
    // `play` rejects when a pause or a seek interrupts it, which is no error here.
    else if (this.hasVideo) this.video.play().catch(() => {});
  }

  /** The callback of the last frame before a pause can be missed, so derive its time anew. */
  #synchronize() {
    const time = this.video.currentTime - this.#offset;
    if (this.video.ended) {
      // The audio can outlast the last frame.
      this.time = (this.coversVideoEnd ? this.duration : time) - 2 * TIME_TOLERANCE;
    } else if (this.hasVideo && !this.video.seeking) {
      this.seek(time);
    }
    this.onChange();
  }

  /** `currentTime` runs ahead of the displayed frame, so take each frame's own timestamp. */
  #followFrames() {
    this.video.requestVideoFrameCallback((_, frame) => {
      this.#followFrames();
      if (!this.hasVideo || this.video.seeking || this.video.ended) return;
      this.time = this.requestedTime = Math.max(0, frame.mediaTime - this.#offset);
      this.onChange();
    });
  }
}
