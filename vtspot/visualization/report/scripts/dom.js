// DOM helpers. Text from a video enters the page only as text nodes.

const getElement = (id) => document.getElementById(id);

function createElement(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

/** Clear a canvas and return a context that draws in CSS pixels. */
function resetCanvas(canvas) {
  canvas.width = canvas.clientWidth * devicePixelRatio;
  canvas.height = canvas.clientHeight * devicePixelRatio;
  const context = canvas.getContext("2d");
  context.scale(devicePixelRatio, devicePixelRatio);
  return context;
}

function downloadFile(name, content) {
  const href = URL.createObjectURL(new Blob([content]));
  createElement("a", { href, download: name }).click();
  URL.revokeObjectURL(href);
}

function showMessage(message) {
  getElement("message").textContent = message;
}

/** Return the colour that the overlay video gives a track. */
const getTrackColour = (track) => `hwb(${(track.id * 0.381966) % 1}turn 45% 0%)`;
