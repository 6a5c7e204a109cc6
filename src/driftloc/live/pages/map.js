// A floor in metres that can be dragged and zoomed. Marks keep their size in pixels.
import { make } from "./page.js";

const TAP_PX = 8;
const MARGIN_PX = 30;
const BUTTONS_PX = 28;
const DARK = matchMedia("(prefers-color-scheme: dark)");

export const colour = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);

export function boundsOf(places) {
  const bounds = [Infinity, Infinity, -Infinity, -Infinity];
  for (const [x, y] of places) bounds.splice(0, 4, Math.min(bounds[0], x), Math.min(bounds[1], y), Math.max(bounds[2], x), Math.max(bounds[3], y));
  return bounds;
}

// Whether an image has dark paper. If it is mostly transparent, what it draws with is the ink.
function isDark(image) {
  const context = make("canvas", { width: 128, height: 128 }).getContext("2d");
  context.drawImage(image, 0, 0, 128, 128);
  const pixels = context.getImageData(0, 0, 128, 128).data;
  let [light, cover] = [0, 0];
  for (let at = 0; at < pixels.length; at += 4) {
    light += ((pixels[at] + pixels[at + 1] + pixels[at + 2]) / 765) * pixels[at + 3];
    cover += pixels[at + 3];
  }
  return cover > 128 * 128 * 255 * 0.3 ? light < cover / 2 : light > cover / 2;
}

export class FloorMap {
  // `paint` draws with this map's methods. `onTap` gets [x, y]. `onPlan` gets whether the plan could be read.
  constructor(element, { paint, onTap = () => {}, onPlan = () => {} }) {
    Object.assign(this, { element, paint, onTap, bounds: [0, 0, 10, 10], centre: [5, 5], scale: 20, moved: false });
    this.image = make("img", { alt: "", hidden: true });
    this.image.onload = () => ((this.darkPlan = isDark(this.image)), onPlan(true), this.draw());
    this.image.onerror = () => onPlan(false);
    this.canvas = make("canvas", { role: "img", ariaLabel: "The floor" });
    this.context = this.canvas.getContext("2d");
    const button = (text, ariaLabel, onclick) => make("button", { ariaLabel, onclick }, text);
    const zoom = (factor) => () => this.zoom(factor, [this.width / 2, this.height / 2]);
    const whole = () => ((this.moved = false), this.draw());
    element.append(this.image, this.canvas, make("div", {}, button("+", "Zoom in", zoom(1.5)), button("−", "Zoom out", zoom(1 / 1.5)), button("□", "Show all", whole)));
    element.floorMap = this;
    new ResizeObserver(() => this.draw()).observe(element);
    DARK.addEventListener("change", () => this.draw());
    this.#listen();
  }

  setPlan(url, extent) {
    if (url && url !== this.url) this.image.src = url;
    Object.assign(this, { url, extent });
  }

  toScreen([x, y]) {
    return [this.width / 2 + (x - this.centre[0]) * this.scale, this.height / 2 - (y - this.centre[1]) * this.scale];
  }

  toMetres([left, top]) {
    return [this.centre[0] + (left - this.width / 2) / this.scale, this.centre[1] - (top - this.height / 2) / this.scale];
  }

  zoom(factor, about) {
    const before = this.toMetres(about);
    this.scale = Math.min(Math.max(this.scale * factor, 0.2), 3000);
    this.#shift(before, about);
  }

  draw() {
    [this.width, this.height] = [this.element.clientWidth, this.element.clientHeight];
    if (!this.width) return;
    if (!this.moved) {
      const [left, bottom, right, top] = this.bounds;
      this.scale = Math.min((this.width - 2 * MARGIN_PX) / Math.max(right - left, 0.5), (this.height - 2 * MARGIN_PX - BUTTONS_PX) / Math.max(top - bottom, 0.5));
      this.centre = [(left + right) / 2, (bottom + top + BUTTONS_PX / this.scale) / 2];
    }
    Object.assign(this.canvas, { width: this.width * devicePixelRatio, height: this.height * devicePixelRatio });
    Object.assign(this.context, { lineJoin: "round", lineCap: "round", textAlign: "center", textBaseline: "middle" });
    this.context.scale(devicePixelRatio, devicePixelRatio);
    this.colours = {};
    this.#placePlan();
    this.#grid();
    this.paint(this);
  }

  // Fills or strokes the path that `trace` makes.
  shape(trace, { fill, stroke, width = 2, alpha = 1, dash = [], blur = 0 }) {
    const context = this.context;
    const named = (name) => (this.colours[name] ??= colour(name));
    context.beginPath();
    trace(context);
    Object.assign(context, { globalAlpha: alpha, filter: blur > 2 ? `blur(${blur}px)` : "none" });
    context.setLineDash(dash);
    if (fill) (context.fillStyle = named(fill)), context.fill();
    if (stroke) Object.assign(context, { strokeStyle: named(stroke), lineWidth: width }).stroke();
    Object.assign(context, { globalAlpha: 1, filter: "none" });
  }

  line(places, style, closed = false) {
    this.shape((path) => (places.forEach((at) => path.lineTo(...this.toScreen(at))), closed && path.closePath()), style);
  }

  dots(places, pixels, style) {
    const each = (path, [left, top]) => (path.moveTo(left + pixels, top), path.arc(left, top, pixels, 0, 2 * Math.PI));
    this.shape((path) => places.forEach((at) => each(path, this.toScreen(at))), style);
  }

  label(text, [left, top], name = "ink", size = 13) {
    const context = Object.assign(this.context, { font: `500 ${size}px system-ui, sans-serif`, lineWidth: 4 });
    context.setLineDash([]);
    Object.assign(context, { strokeStyle: colour("ground"), fillStyle: colour(name) });
    context.strokeText(text, left, top, 160);
    context.fillText(text, left, top, 160);
  }

  room({ name, corners, middle }) {
    this.line(corners, { stroke: "muted", width: 1.5 }, true);
    const [left, top] = this.toScreen(middle);
    this.label(name, [left, top], "muted");
  }

  #placePlan() {
    this.image.hidden = !(this.url && this.extent && this.image.naturalWidth);
    if (this.image.hidden) return;
    const [left, top] = this.toScreen([this.extent[0], this.extent[3]]);
    const [right, bottom] = this.toScreen([this.extent[2], this.extent[1]]);
    const [width, height] = [right - left, bottom - top];
    const transform = `translate(${left}px, ${top}px) scale(${Math.sign(width)}, ${Math.sign(height)})`;
    Object.assign(this.image.style, { width: `${Math.abs(width)}px`, height: `${Math.abs(height)}px`, transform });
    this.image.classList.toggle("inverted", this.darkPlan !== DARK.matches);
  }

  #grid() {
    if (this.unscaled) return;
    const rough = 45 / this.scale;
    const step = [1, 2, 5, 10].map((own) => own * 10 ** Math.floor(Math.log10(rough))).find((own) => own >= rough);
    const [low, high] = [this.toMetres([24, this.height - 20]), this.toMetres([this.width, 0])];
    for (const axis of [0, 1]) {
      for (let count = Math.ceil(low[axis] / step); count * step < high[axis]; count++) {
        const at = this.toScreen([count * step, count * step])[axis];
        const ends = axis ? [[24, at], [this.width, at]] : [[at, 0], [at, this.height - 20]];
        this.shape((path) => ends.forEach((end) => path.lineTo(...end)), { stroke: "muted", width: 1, alpha: 0.13 });
        this.label(`${+(count * step).toFixed(3)}`, axis ? [12, at] : [at, this.height - 10], "muted", 10);
      }
    }
    this.label("m", [12, this.height - 10], "muted", 10);
  }

  #shift(metres, to) {
    const now = this.toMetres(to);
    this.centre = this.centre.map((own, axis) => own + metres[axis] - now[axis]);
    this.moved = true;
    this.draw();
  }

  #listen() {
    const fingers = new Map();
    const at = (event) => [event.offsetX, event.offsetY];
    const apart = (first, second) => Math.hypot(first[0] - second[0], first[1] - second[1]);
    let tap = null;
    this.canvas.onpointerdown = (event) => {
      this.canvas.setPointerCapture(event.pointerId);
      tap = fingers.set(event.pointerId, at(event)).size === 1 ? at(event) : null;
    };
    this.canvas.onpointermove = (event) => {
      const before = fingers.get(event.pointerId);
      if (!before || (tap && apart(tap, at(event)) < TAP_PX)) return;
      const [, other] = [...fingers].find(([id]) => id !== event.pointerId) ?? [];
      if (other) this.zoom(apart(other, at(event)) / (apart(other, before) || 1), other);
      else this.#shift(this.toMetres(before), at(event));
      fingers.set(event.pointerId, at(event));
      tap = null;
    };
    this.canvas.onpointerup = this.canvas.onpointercancel = (event) => {
      fingers.delete(event.pointerId);
      if (tap && event.type === "pointerup") this.onTap(this.toMetres(tap));
      tap = null;
    };
    this.canvas.addEventListener("wheel", (event) => (event.preventDefault(), this.zoom(2 ** (-event.deltaY / 300), at(event))), { passive: false });
  }
}
