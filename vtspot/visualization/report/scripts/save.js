// The files that the page saves.

/** Return the absolute path that `sourceUrl` names from this page, or null if it is not a file. */
function resolveSourcePath(sourceUrl) {
  const url = sourceUrl && URL.parse(sourceUrl, location.href);
  if (url?.protocol !== "file:") return null;
  try {
    const path = decodeURIComponent(url.pathname);
    // On Windows, a host is a network share, and a drive letter follows the first slash.
    return url.host ? `//${url.host}${path}` : path.replace(/^\/(?=[a-z]:\/)/i, "");
  } catch {
    return null; // The path is not UTF-8.
  }
}

/** Return the result JSON with one track per line, as vtspot writes it. */
function serializeResult({ tracks, ...header }, { sourceUrl }) {
  header.source = { ...header.source, path: resolveSourcePath(sourceUrl) ?? header.source.path };
  const fields = Object.entries(header).map(
    ([key, value]) => `"${key}": ${JSON.stringify(value)},\n`,
  );
  const lines = tracks.map(
    ({ origins, spans, ...track }) => `\n${JSON.stringify({ ...track, spans })}`,
  );
  return `{\n${fields.join("")}"tracks": [${lines.join(",")}\n]\n}\n`;
}

/** Each format's function from the edited result, and the page's data, to a file's text. */
const SERIALIZERS = {
  json: serializeResult,
  srt: ({ tracks }) => formatNumberedCues(tracks, SRT_ESCAPES, ","),
  vtt: ({ tracks }) => `WEBVTT\n\n${formatNumberedCues(tracks, VTT_ESCAPES, ".")}`,
  ass: ({ tracks }, { assHeader }) => assHeader + buildCues(tracks).map(formatAssCue).join(""),
};
