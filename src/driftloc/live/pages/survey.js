import { COVERED_M, coverage, outline } from "./coverage.js";
import { FloorMap, boundsOf } from "./map.js";
import { byId, duration, fill, make, poll, say } from "./page.js";

const DOOR = "door";
const UNSCALED_M = 10;
const SNAP_PX = 14;

let site, live, floor, covered;
let [step, kind, taps, error, answeredAt] = ["", "point", [], "", 0];
let sending = Promise.resolve();
const addedFloors = [];
const map = new FloorMap(byId("map"), { paint, onTap, onPlan: (readable) => ((error = readable ? error : "The plan is not a readable image. Load another."), refresh()) });

const onFloor = (items) => items.filter((own) => own.floor === floor);
const plan = () => onFloor(site.plans)[0];
const needsScale = () => plan()?.extent.length === 0;
const doors = () => onFloor(site.rooms).find((own) => own.name === DOOR)?.corners ?? [];
const rooms = () => onFloor(site.rooms).filter((own) => own.name !== DOOR).map((own) => ({ ...own, corners: outline(own.corners) }));
const walks = () => onFloor(site.takes).filter((own) => own.places.length && own.role !== "test").map((own) => own.places);
const plural = (count, word) => `${count} ${word}${count === 1 ? "" : "s"}`;

// In order, so that waypoints arrive as they were tapped.
function send(name, content) {
  const body = content instanceof Blob ? content : JSON.stringify({ floor, ...content });
  const request = async () => {
    try {
      const response = await fetch(name, { method: "POST", headers: { "X-Driftloc": "1" }, body, signal: AbortSignal.timeout(30_000) });
      error = (await response.json()).error ?? "";
    } catch {
      error = "That did not reach driftloc. Try again once it answers.";
    }
    show();
    return !error;
  };
  return (sending = sending.then(request));
}

function extent() {
  const { naturalWidth: width, naturalHeight: height } = map.image;
  return needsScale() ? [0, 0, UNSCALED_M, (UNSCALED_M * height) / width || UNSCALED_M] : plan()?.extent;
}

function onTap(at) {
  if (live?.take?.waypoints.length) send("waypoint", { at, time: live.now + (performance.now() - answeredAt) / 1000 });
  else if (step === "plan" && plan()) taps = [...taps.slice(-1), at];
  else if (step === "record" && !live?.take && kind !== "room") taps = [at];
  else if (step === "rooms") {
    const near = (corner) => Math.hypot(corner[0] - at[0], corner[1] - at[1]) * map.scale < SNAP_PX;
    taps = [...taps, rooms().flatMap((own) => own.corners).find(near) ?? at];
  }
  show();
}

function paint() {
  if (!site) return;
  const trace = (path) => walks().forEach((places) => [places[0], ...places].forEach((at, index) => path[index ? "lineTo" : "moveTo"](...map.toScreen(at).map((own) => own + index / 100))));
  map.shape(trace, { stroke: "good", width: 2 * COVERED_M * map.scale, alpha: 0.18 });
  for (const room of rooms()) {
    const [left, bottom, right, top] = boundsOf(room.corners);
    map.room({ ...room, middle: [(left + right) / 2, (bottom + top) / 2] });
  }
  map.dots(doors(), 6, { fill: "paper", stroke: "muted" });
  for (const { places, role } of onFloor(site.takes)) {
    const own = role === "test" ? "third" : "good";
    map.line(places, { stroke: own });
    map.dots(places, places.length > 1 ? 2.5 : 5, { fill: own });
  }
  const take = live?.take;
  if (step === "record" && covered.next && !take && kind !== "room") {
    map.dots([covered.next.at], 13, { stroke: "second", dash: [4, 4] });
    map.label("next", map.toScreen(covered.next.at).map((own, axis) => own - 23 * axis), "second", 12);
  }
  const marks = !take ? taps : "x" in take ? [[take.x, take.y]] : take.waypoints.map((own) => own.slice(1));
  map.line(step === "rooms" ? outline(marks) : marks, { stroke: "accent" }, step === "rooms");
  map.dots(marks, 8, { fill: "accent", stroke: "paper", width: 2.5 });
}

function hint() {
  const take = live?.take;
  if (take?.waypoints.length) return "Walk straight, at an even pace. Tap where you are at each turn or stop, and every few metres.";
  if (take) return `${take.room ? "Move slowly about the room" : "Stand still"}. ${plural(take.packets, "packet")} so far.`;
  if (step === "plan" && !plan()) return "Load a plan of this floor, or use the grid, whose squares are in metres.";
  if (needsScale() || step === "plan") return needsScale() ? "Set the scale: tap two points whose distance you know." : "The scale is set. Tap two points to change it.";
  if (step === "rooms") return "Tap two opposite corners of a room, or each corner in turn, and name it. Rooms are optional.";
  if (step === "fit") return live?.fit.running ? "Fitting. This takes up to a minute." : live?.fit.scores ? "" : "Fit a model, and see how good it is. You can record more afterwards.";
  if (kind === "room") return "Name the room, and move about it while it records. Record each room a few times.";
  const next = covered.next ? ` Next: the ring${covered.next.name && ` in ${covered.next.name}`}.` : covered.share ? " This floor is covered." : "";
  return `Tap where you ${kind === "walk" ? "start" : "are"}.${next}`;
}

function press(id, value) {
  for (const button of byId(id).children) Object.assign(button, { ariaPressed: button.value === value, disabled: Boolean(live?.take) });
}

function showRecording() {
  const take = live?.take;
  const walking = take?.waypoints.length > 0;
  const [points, walked, named] = [1, 2, 0].map((count) => site.takes.filter((own) => Math.min(own.places.length, 2) === count).length);
  if (named) kind = "room";
  press("kinds", kind);
  for (const button of byId("kinds").children) button.disabled ||= button.value === "room" ? points + walked > 0 : named > 0;
  byId("here").hidden = kind !== "room" || Boolean(take);
  byId("length").hidden = kind === "walk" || Boolean(take);
  byId("cancel").hidden = !take;
  byId("undo").disabled = take ? !walking : !site.takes.length;
  byId("record").textContent = walking ? `Finish (${duration(live.now - take.started_at)})` : take ? "Recording" : kind === "walk" ? "Start walking" : "Record";
  byId("record").disabled = take ? !walking : kind === "room" ? !byId("here").value.trim() : !taps.length || needsScale();
  byId("progress").hidden = !take || walking;
  if (take) byId("progress").value = (live.now - take.started_at) / (take.ends_at - take.started_at);
  const names = [...new Set(site.takes.map((own) => own.room).filter(Boolean))];
  fill(byId("known"), names, (value) => make("option", { value }));
  const counts = named ? names.map((name) => `${name}: ${site.takes.filter((own) => own.room === name).length}`) : [plural(points, "point"), plural(walked, "walk")];
  byId("count").textContent = [...counts, !named && covered.share && `${Math.round(100 * covered.share)}\u00a0% covered`].filter(Boolean).join(" · ");
}

function showFit() {
  const { running, scores, remarks = [], command = "" } = live?.fit ?? {};
  const own = scores?.test ?? scores?.validation;
  const percent = (share) => `${Math.round(100 * share)}\u00a0%`;
  const room = own && "room_accuracy" in own ? `Right room: ${percent(own.room_accuracy)}` : "";
  const metres = own && "mde_m" in own;
  say("score", metres ? `Off by ${own.mde_m.toFixed(1)} m on average` : room);
  say("beside", !own ? "" : metres ? `Guessing is off by ${own.centroid_mde_m.toFixed(1)} m. ${room && `${room}.`}` : `Guessing gives ${percent(own.centroid.room_accuracy)}.`);
  fill(byId("remarks"), remarks, (text) => make("li", {}, text));
  say("command", command && `${command} --web`);
  byId("then").hidden = byId("report").hidden = !scores;
  Object.assign(byId("fit"), { disabled: Boolean(running) || !site.takes.length, textContent: scores ? "Fit again" : "Fit the model" });
}

function show() {
  if (!site) return;
  press("steps", step);
  for (const name of ["plan", "rooms", "record", "fit"]) byId(`step-${name}`).hidden = name !== step;
  say("hint", hint());
  say("notice", error || live?.notice || "");
  byId("floor").disabled = Boolean(live?.take);
  byId("scale").hidden = taps.length < 2;
  Object.assign(byId("next"), { textContent: plan() ? "Next" : "Use the grid", disabled: needsScale() });
  byId("add-room").disabled = taps.length < 2 || needsScale();
  byId("add-door").disabled = taps.length !== 1 || needsScale();
  byId("back").disabled = !taps.length;
  const remove = (name) => () => confirm(`Remove ${name === DOOR ? "the doors" : name}?`) && send("room", { name, corners: [] });
  fill(byId("rooms"), onFloor(site.rooms).map((own) => own.name), (name) => make("li", {}, make("button", { onclick: remove(name), ariaLabel: `Remove ${name}` }, `${name} ✕`)));
  const source = ({ name, rate, scans, trouble }) => [trouble ? `${name} ${trouble}` : `${name}: ${rate}${scans ? " access points" : "/s"}`, trouble ? "bad" : "good"];
  fill(byId("sources"), (live?.sources ?? []).map(source), ([text, className]) => make("li", { className }, text));
  showRecording();
  showFit();
  map.draw();
}

// After the survey or the floor has changed.
function refresh() {
  const floors = [...new Set([...site.floors, ...addedFloors])];
  if (!floors.includes(floor)) floor = site.takes.at(-1)?.floor ?? floors[0];
  fill(byId("floor"), floors, (value) => make("option", { value }, `Floor: ${value}`));
  byId("floor").value = floor;
  const edges = extent();
  const whole = edges ? [edges.slice(0, 2), edges.slice(2)] : [[0, 0], [UNSCALED_M, UNSCALED_M]];
  map.setPlan(plan() && `plan?${new URLSearchParams({ floor, id: plan().id })}`, edges);
  map.unscaled = needsScale();
  map.bounds = boundsOf([...whole, ...rooms().flatMap((own) => own.corners), ...walks().flat()]);
  const [left, bottom, right, top] = boundsOf(edges ? whole : walks().flat());
  covered = coverage(rooms().length ? rooms() : right > left ? [{ name: "", corners: outline([[left, bottom], [right, top]]) }] : [], walks());
  show();
}

function onSite(next) {
  site = next;
  step ||= site.takes.length ? "record" : "plan";
  refresh();
}

function onLive(next) {
  if (next) [live, answeredAt] = [next, performance.now()];
  if (live?.take) [step, taps] = ["record", []];
  if (live?.take && live.take.floor !== floor) (floor = live.take.floor), refresh();
  show();
}

function on(id, event, action) {
  byId(id).addEventListener(event, async (happened) => {
    if (event === "submit") happened.preventDefault();
    await action(happened.target);
    show();
  });
}

const goTo = (name) => ([step, taps, error] = [name, [], ""]);
const changeFloor = (name) => (([floor, taps, map.moved] = [name, [], false]), refresh());
const drawn = async (request, form) => (await request) && ((taps = []), form?.reset());
on("steps", "click", (button) => button.value && goTo(button.value));
on("next", "click", () => goTo("rooms"));
on("floor", "change", (list) => changeFloor(list.value));
on("new-floor", "submit", (form) => (addedFloors.push(byId("floor-name").value.trim()), changeFloor(addedFloors.at(-1)), form.reset()));
on("image", "change", (input) => input.files[0] && drawn(send(`plan?${new URLSearchParams({ floor })}`, input.files[0])));
on("scale", "submit", (form) => {
  const factor = byId("metres").valueAsNumber / Math.hypot(taps[0][0] - taps[1][0], taps[0][1] - taps[1][1]);
  map.moved = false;
  return drawn(send("scale", { extent: extent().map((own) => own * factor) }), form);
});
on("new-room", "submit", (form) => {
  const name = byId("room-name").value.trim();
  const taken = name.toLowerCase() === DOOR || rooms().some((own) => own.name.toLowerCase() === name.toLowerCase());
  return taken ? (error = `The name ${name} is taken. Choose another.`) : drawn(send("room", { name, corners: taps }), form);
});
on("add-door", "click", () => drawn(send("room", { name: DOOR, corners: [...doors(), ...taps] })));
on("back", "click", () => taps.pop());
on("kinds", "click", (button) => (kind = button.value || kind));
on("here", "input", () => {});
on("record", "click", () => {
  const place = kind === "room" ? { room: byId("here").value } : { at: taps[0], walk: kind === "walk" };
  return live.take ? send("finish") : send("record", { ...place, seconds: byId("seconds").valueAsNumber, test: byId("test").checked });
});
on("undo", "click", () => send(live.take ? "waypoint" : "undo"));
on("cancel", "click", () => send("cancel"));
on("fit", "click", () => send("fit"));
poll(() => "live", onSite, onLive);
