// The stage: zoom, pan, box drawing, and the polygons and labels over the frame.

const ZOOM_LEVELS = [1, 2, 4, 8];
const LABEL_HEIGHT = 18;
/** A pointer that moves fewer CSS pixels than this clicks. */
const DRAG_THRESHOLD = 4;

function measureOverlap([left, top, right, bottom], other) {
  const width = Math.min(right, other[2]) - Math.max(left, other[0]);
  const height = Math.min(bottom, other[3]) - Math.max(top, other[1]);
  return Math.max(0, width) * Math.max(0, height);
}

class Viewport {
  #stage = getElement("stage");
  #canvas = getElement("overlay");
  /** The transform from frame pixels to CSS pixels of the stage. */
  #scale = 1;
  #origin = [0, 0];
  #drag = null;
  zoom = 1;
  showsLabels = true;
  isDrawingBox = false;
  onChange = () => {};
  onClick = () => {};
  onBoxDrawn = () => {};

  constructor({ width, height }) {
    this.frameSize = [width || 1, height || 1];
    /** The frame pixel in the middle of the stage. */
    this.centre = [width / 2, height / 2];
    document.body.style.setProperty("--aspect-ratio", this.frameSize[0] / this.frameSize[1]);
    this.#stage.onpointerdown = (event) => this.#startDrag(event);
    this.#stage.onpointermove = (event) => this.#continueDrag(event);
    this.#stage.onpointerup = () => this.#endDrag();
    this.#stage.onpointercancel = () => (this.#drag = null);
  }

  cycleZoom() {
    this.zoom = ZOOM_LEVELS[(ZOOM_LEVELS.indexOf(this.zoom) + 1) % ZOOM_LEVELS.length];
  }

  centreOn(polygon) {
    const [left, top, right, bottom] = getBounds(polygon);
    this.centre = [(left + right) / 2, (top + bottom) / 2];
  }

  #toStagePoint(point) {
    return point.map((value, axis) => value * this.#scale + this.#origin[axis]);
  }

  /** Draw `{track, polygon, isSelected}` items, over the `{image, box}` crops. */
  draw(items, crops) {
    this.#updateTransform();
    const context = resetCanvas(this.#canvas);
    context.font = "13px system-ui, sans-serif";
    for (const { image, box } of crops) {
      const [left, top] = this.#toStagePoint(box.slice(0, 2));
      const [right, bottom] = this.#toStagePoint(box.slice(2));
      context.drawImage(image, left, top, right - left, bottom - top);
    }
    const polygons = items.map(({ polygon }) => polygon.map((point) => this.#toStagePoint(point)));
    const occupiedBoxes = polygons.map(getBounds);
    for (const [index, { track, isSelected }] of items.entries()) {
      context.strokeStyle = context.fillStyle = getTrackColour(track);
      this.#strokePolygon(context, polygons[index], isSelected ? 3 : 1.5);
      if (this.showsLabels)
        this.#drawLabel(context, track.text, occupiedBoxes[index], occupiedBoxes);
    }
    if (this.isDrawingBox && this.#drag) {
      context.strokeStyle = "#fff";
      this.#strokePolygon(
        context,
        this.#getDraggedBox().map((point) => this.#toStagePoint(point)),
        1,
      );
    }
  }

  /** Draw only outside the polygon, as the line would otherwise hide small text. */
  #strokePolygon(context, points, lineWidth) {
    const polygon = new Path2D(`M${points.join(" L")} Z`);
    const outside = new Path2D(polygon);
    outside.rect(0, 0, this.#canvas.clientWidth, this.#canvas.clientHeight);
    context.save();
    context.clip(outside, "evenodd");
    context.lineWidth = 2 * lineWidth;
    context.stroke(polygon);
    context.restore();
  }

  /** Draw a label on the first side of `box` where it covers no text. If there is none, omit it. */
  #drawLabel(context, text, box, occupiedBoxes) {
    const stageBox = [0, 0, this.#canvas.clientWidth, this.#canvas.clientHeight];
    const label = escapeControls(text.replaceAll("\n", " "));
    if (!label || !measureOverlap(box, stageBox)) return;
    const width = context.measureText(label).width + 8;
    const [left, top, right, bottom] = box;
    const alignedLeft = clamp(left, 0, stageBox[2] - width);
    const corners = [
      [alignedLeft, top - LABEL_HEIGHT - 3],
      [alignedLeft, bottom + 3],
      [right + 3, top],
      [left - width - 3, top],
    ];
    const isFree = (candidate) =>
      measureOverlap(candidate, stageBox) > 0.95 * LABEL_HEIGHT * Math.min(width, stageBox[2]) &&
      !occupiedBoxes.some((other) => measureOverlap(candidate, other));
    const labelBox = corners.map(([x, y]) => [x, y, x + width, y + LABEL_HEIGHT]).find(isFree);
    if (!labelBox) return;
    occupiedBoxes.push(labelBox);
    context.fillRect(labelBox[0], labelBox[1], width, LABEL_HEIGHT);
    context.fillStyle = "#000";
    context.fillText(label, labelBox[0] + 4, labelBox[1] + 14);
  }

  #updateTransform() {
    const stageSize = [this.#stage.clientWidth, this.#stage.clientHeight];
    this.#scale =
      this.zoom * Math.min(...stageSize.map((side, axis) => side / this.frameSize[axis]));
    const [width, height] = this.frameSize.map((side) => side * this.#scale);
    this.#origin = [width, height].map((side, axis) => {
      const margin = stageSize[axis] - side;
      const centred = stageSize[axis] / 2 - this.centre[axis] * this.#scale;
      return margin >= 0 ? margin / 2 : clamp(centred, margin, 0);
    });
    const [left, top] = this.#origin;
    getElement("frame").style.cssText =
      `left: ${left}px; top: ${top}px; width: ${width}px; height: ${height}px`;
    this.#stage.classList.toggle("drawing", this.isDrawingBox);
  }

  #toFramePoint(point) {
    return point.map((value, axis) =>
      clamp((value - this.#origin[axis]) / this.#scale, 0, this.frameSize[axis]),
    );
  }

  #getDraggedBox() {
    return createRectangle(
      getBounds([this.#drag.from, this.#drag.to].map((point) => this.#toFramePoint(point))),
    );
  }

  #startDrag(event) {
    if (event.button !== 0) return;
    this.#stage.setPointerCapture(event.pointerId);
    const point = [event.offsetX, event.offsetY];
    const centre = this.#toFramePoint([this.#stage.clientWidth / 2, this.#stage.clientHeight / 2]);
    this.#drag = { from: point, to: point, centre, hasMoved: false };
  }

  #continueDrag(event) {
    const drag = this.#drag;
    if (!drag) return;
    drag.to = [event.offsetX, event.offsetY];
    const shift = drag.to.map((value, axis) => value - drag.from[axis]);
    drag.hasMoved ||= Math.hypot(...shift) >= DRAG_THRESHOLD;
    if (!this.isDrawingBox)
      this.centre = drag.centre.map((value, axis) => value - shift[axis] / this.#scale);
    this.onChange();
  }

  #endDrag() {
    if (!this.#drag) return;
    const [box, { hasMoved }] = [this.#getDraggedBox(), this.#drag];
    this.#drag = null;
    if (!hasMoved) this.onClick();
    else if (this.isDrawingBox) this.onBoxDrawn(box);
  }
}
