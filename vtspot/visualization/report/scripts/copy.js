// Checks that a file which the user chose is a copy of the report's video.

const THUMBNAIL_SIDE = 48;
const COMPARED_KEYFRAME_COUNT = 5;
/** Transcoding can repeat or drop the first frames. */
const DELAYS_IN_FRAMES = [0, 1, -1, 2, -2];
/** The limit on `measureDifference`, which is 0.1 to 0.2 for a small, hard-compressed copy. */
const MAX_DIFFERENCE = 0.3;
/** The least standard deviation, in grey levels, so that noise in a blank frame is not amplified. */
const MIN_DEVIATION = 8;

/** Return the grey levels of a thumbnail, standardized, as a transcode can change the contrast. */
async function createThumbnail(image) {
  const size = { resizeWidth: THUMBNAIL_SIDE, resizeHeight: THUMBNAIL_SIDE, resizeQuality: "high" };
  const context = new OffscreenCanvas(THUMBNAIL_SIDE, THUMBNAIL_SIDE).getContext("2d");
  context.drawImage(await createImageBitmap(image, size), 0, 0);
  const { data } = context.getImageData(0, 0, THUMBNAIL_SIDE, THUMBNAIL_SIDE);
  const levels = [...data.filter((_, index) => index % 4 === 1)];
  const mean = levels.reduce((sum, level) => sum + level) / levels.length;
  const centred = levels.map((level) => level - mean);
  const deviation = Math.max(Math.hypot(...centred) / THUMBNAIL_SIDE, MIN_DEVIATION);
  return centred.map((level) => level / deviation);
}

/** Return the RMS difference of two images' thumbnails: about 1.4 for unrelated images. */
async function measureDifference(...images) {
  const [first, second] = await Promise.all(images.map(createThumbnail));
  return Math.hypot(...first.map((level, index) => level - second[index])) / THUMBNAIL_SIDE;
}

/** Return the times of the keyframes that differ from `video`, whose times are `offset` later. */
async function findDifferentKeyframes(video, keyframes, offset) {
  const times = [];
  for (const { time, image } of keyframes) {
    video.currentTime = time + offset + TIME_TOLERANCE;
    await Promise.race([waitForEvent(video, "seeked"), waitForEvent(video, "error")]);
    if (video.error) throw new RangeError(`it cannot be decoded at ${formatTime(time)}`);
    const keyframe = createElement("img", { src: image });
    await keyframe.decode();
    if ((await measureDifference(video, keyframe)) > MAX_DIFFERENCE) times.push(time);
  }
  return times;
}

/**
 * Return the seconds by which the copy at `url` lags the report's video. It may be scaled or
 * transcoded. Throw RangeError if it is another video.
 */
async function measureCopyDelay(url, { result: { source }, keyframes, firstFrameTime }) {
  const video = createElement("video", { preload: "auto", muted: true });
  const mediaTime = await loadVideo(video, url);
  if (mediaTime === null) throw new RangeError("this browser cannot play it");
  const { videoWidth, videoHeight, duration } = video;
  // Encoders round each side to an even number.
  const tolerance = 2 / Math.min(videoWidth, videoHeight) + 0.01;
  if (Math.abs(videoWidth / videoHeight / (source.width / source.height) - 1) > tolerance) {
    throw new RangeError(
      `it is ${videoWidth}×${videoHeight}, not ${source.width}×${source.height}`,
    );
  }
  if (duration < source.duration - 0.5) {
    throw new RangeError(`it lasts ${formatTime(duration)}, not ${formatTime(source.duration)}`);
  }
  const step = Math.ceil(keyframes.length / COMPARED_KEYFRAME_COUNT);
  const samples = keyframes.filter((_, index) => index % step === 0);
  let best;
  for (const frameCount of DELAYS_IN_FRAMES) {
    const delay = (frameCount * source.duration) / (source.frame_count || 1);
    const times = await findDifferentKeyframes(video, samples, mediaTime - firstFrameTime + delay);
    if (!times.length) return delay;
    if (!best || times.length < best.times.length) best = { delay, times };
  }
  // A copy at another frame rate can differ at a cut.
  if (best.times.length <= samples.length / 3) return best.delay;
  throw new RangeError(`its frame at ${formatTime(best.times[0])} differs from the report's video`);
}
