// Where a floor has been surveyed, and where to go next.
import { boundsOf } from "./map.js";

export const COVERED_M = 1.2; // Points 2 m apart then leave nearly no gap.
const FROM_WALL_M = 0.6;
const SAMPLES = 2500;

const apart = (first, second) => Math.hypot(first[0] - second[0], first[1] - second[1]);
const probe = document.createElement("canvas").getContext("2d");

// Two corners are a rectangle's.
export function outline(corners) {
  if (corners.length !== 2) return corners;
  const [[left, bottom], [right, top]] = corners;
  return [[left, bottom], [right, bottom], [right, top], [left, top]];
}

function fromLine(at, places) {
  let least = apart(at, places[0]);
  for (let index = 1; index < places.length; index++) {
    const [start, end] = [places[index - 1], places[index]];
    const along = ((at[0] - start[0]) * (end[0] - start[0]) + (at[1] - start[1]) * (end[1] - start[1])) / (apart(start, end) ** 2 || 1);
    const share = Math.min(Math.max(along, 0), 1);
    least = Math.min(least, apart(at, start.map((own, axis) => own + share * (end[axis] - own))));
  }
  return least;
}

// `rooms` have a name and corners, and `walks` are lists of places. Gives the share covered, and the next place.
export function coverage(rooms, walks) {
  const [left, bottom, right, top] = boundsOf(rooms.flatMap((room) => room.corners));
  const step = Math.max(0.25, Math.sqrt(((right - left) * (top - bottom)) / SAMPLES));
  const latest = walks.at(-1)?.at(-1);
  let [covered, all, next] = [0, 0, null];
  for (const { name, corners } of rooms) {
    const path = new Path2D(`M${corners.join("L")}Z`);
    for (let x = left + step / 2; x < right; x += step) {
      for (let y = bottom + step / 2; y < top; y += step) {
        if (!probe.isPointInPath(path, x, y)) continue;
        const wall = fromLine([x, y], [...corners, corners[0]]);
        const gap = walks.reduce((least, own) => Math.min(least, fromLine([x, y], own)), Infinity);
        [all, covered] = [all + 1, covered + (gap <= COVERED_M + Math.max(0, FROM_WALL_M - wall))];
        // The nearest real gap, clear of the walls.
        const worth = Math.min(gap, 2) + 2 * Math.min(wall, 1) - 0.1 * apart([x, y], latest ?? [left, bottom]);
        if (gap > COVERED_M + Math.max(0, FROM_WALL_M - wall) && !(worth < next?.worth)) next = { at: [x, y], name, worth };
      }
    }
  }
  return { share: all ? covered / all : 0, next: covered < 0.97 * all ? next : null };
}
