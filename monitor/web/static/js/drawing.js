// A zone's outline while it is edited. A pointer draws or drags it, and the arrow keys move its handles.

import { element, find, place } from "./dom.js";
import { outline } from "./overlay.js";

const STEP = 0.01; // Of the picture, for one press of a key; five times that with Shift.
const SMALLEST = 0.03; // A shorter drag is a slip.
const KEYS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

const within = (value, low = 0, high = 1) => Math.min(high, Math.max(low, value));

export const rectangle = ([left, top], [right, bottom]) => [[left, top], [right, top], [right, bottom], [left, bottom]];

/** Puts handles on a picture until `close` is called. `corners()` gives the outline as it is by then. */
export function startDrawing(stage, given) {
  const [layer, sketch] = [find(".handles", stage), find(".sketch", stage)];
  let corners = given;

  const pointOf = ({ clientX, clientY }) => {
    const { left, top, width, height } = layer.getBoundingClientRect();
    return [within((clientX - left) / width), within((clientY - top) / height)];
  };
  const middle = () => [0, 1].map((axis) => corners.reduce((sum, corner) => sum + corner[axis], 0) / corners.length);

  function show() {
    sketch.replaceChildren(outline(corners, "zone draft"));
    [middle(), ...corners].forEach((point, index) => place(layer.children[index], point));
  }

  /** Moves one corner, or with no index all of them, no further than the picture's edge. */
  function move(index, by) {
    const moved = corners.filter((_, own) => index === null || own === index);
    const room = by.map((step, axis) => {
      const along = moved.map((corner) => corner[axis]);
      return within(step, -Math.min(...along), 1 - Math.max(...along));
    });
    corners = corners.map((corner) => (moved.includes(corner) ? corner.map((at, axis) => at + room[axis]) : corner));
    show();
  }

  function drag(event, moved) {
    event.stopPropagation();
    const node = event.currentTarget;
    node.setPointerCapture(event.pointerId);
    node.onpointermove = (next) => moved(pointOf(next));
    node.onlostpointercapture = () => (node.onpointermove = null);
  }

  function handle(index) {
    const button = Object.assign(element("button", index === null ? "handle whole" : "handle"), { type: "button" });
    button.ariaLabel = `${index === null ? "The whole zone" : `Corner ${index + 1}`}; the arrow keys move it`;
    button.onpointerdown = (event) =>
      drag(event, (to) => {
        const from = index === null ? middle() : corners[index];
        move(index, [to[0] - from[0], to[1] - from[1]]);
      });
    button.onkeydown = (event) => {
      if (!KEYS[event.key]) return;
      event.preventDefault();
      move(index, KEYS[event.key].map((way) => way * STEP * (event.shiftKey ? 5 : 1)));
    };
    return button;
  }

  function reshape(next) {
    corners = next;
    if (layer.children.length !== corners.length + 1) layer.replaceChildren(...[null, ...corners.keys()].map(handle));
    show();
  }

  layer.onpointerdown = (event) => {
    const from = pointOf(event);
    drag(event, (to) => to.every((at, axis) => Math.abs(at - from[axis]) > SMALLEST) && reshape(rectangle(from, to)));
  };
  layer.hidden = false;
  reshape(corners);

  return {
    corners: () => corners.map((corner) => corner.map((at) => within(Math.round(at * 1000) / 1000))),
    /** Splits the longest side. */
    addCorner() {
      const next = (index) => corners[(index + 1) % corners.length];
      const lengths = corners.map(([x, y], index) => Math.hypot(next(index)[0] - x, next(index)[1] - y));
      const side = lengths.indexOf(Math.max(...lengths));
      reshape(corners.toSpliced(side + 1, 0, corners[side].map((at, axis) => (at + next(side)[axis]) / 2)));
      layer.children[side + 2].focus();
    },
    close() {
      layer.hidden = true;
      for (const part of [layer, sketch]) part.replaceChildren();
    },
  };
}
