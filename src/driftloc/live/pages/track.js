import { FloorMap, boundsOf } from "./map.js";
import { byId, duration, fill, make, poll, say } from "./page.js";

const COLOURS = ["accent", "second", "third", "fourth"];
const SHADES = 8;
const REASONS = {
  no_packets: "Nothing is arriving",
  empty_csi: "Packets arrive, but hold no usable CSI",
  too_few_packets: "Too few packets arrive",
  unknown_ap: "No surveyed access point is heard",
  other_layout: "The frames' width or antennas differ from the survey's",
  unfamiliar_place: "This is unlike any surveyed place",
};
const LINKS = { ok: "", offset: "offset corrected", changed: "changed", gone: "gone", new: "new", silent: "silent" };

let site;
let live = { devices: [] };
let [chosen, floor, following] = [0, 0, true];
let [connected, answeredAt, planFailed] = [false, 0, false];
const map = new FloorMap(byId("map"), { paint, onPlan: (readable) => (planFailed = !readable) });

const floorOf = (line) => site.floors.findIndex(({ name }) => name === (line.floor ?? ""));
const isCurrent = (device) => connected && !live.ended && device.presence === "home" && device.reason !== "no_packets";
const colourOf = (index) => COLOURS[index % COLOURS.length];

function paint() {
  if (!site) return;
  const here = (cell) => cell[2] === floor;
  const size = Math.max(0.75 * site.spacing * map.scale, 1.5);
  if (!site.floors[floor].plan) map.dots(site.cells.filter(here), size, { fill: "paper" });
  const device = live.devices[chosen];
  for (let shade = 0; device && isCurrent(device) && shade < SHADES; shade++) {
    const cells = device.belief.filter(([, share]) => share > shade / SHADES).map(([cell]) => site.cells[cell]);
    map.dots(cells.filter(here), size, { fill: colourOf(chosen), alpha: 0.08, blur: size / 2 });
  }
  if (site.points < 500) map.dots(site.cells.slice(0, site.points).filter(here), 1.5, { fill: "muted", alpha: 0.6 });
  site.rooms.filter((room) => room.floor === floor).forEach((room) => map.room(room));
  live.devices.forEach((own, index) => {
    if (!own.line || floorOf(own.line) !== floor || (own.presence === "away" && !live.ended)) return;
    const [at, stroke] = [[own.line.x, own.line.y], isCurrent(own) ? colourOf(index) : "muted"];
    const since = own.trail.findLastIndex((step) => step[2] !== (own.line.floor ?? ""));
    map.line(own.trail.slice(since + 1), { stroke, alpha: 0.55 });
    map.dots([at], own.line.radius_90 * map.scale, { stroke, width: 1.5, dash: [6, 5] });
    map.dots([at], 9, isCurrent(own) ? { fill: stroke, stroke: "paper", width: 3 } : { fill: "paper", stroke, width: 3 });
    if (live.devices.length > 1) map.label(own.name, map.toScreen(at).map((pixels, axis) => pixels - 20 * axis), stroke);
  });
}

function describe(device) {
  const { line, presence } = device;
  const age = device.age_s + (performance.now() - answeredAt) / 1000;
  const metres = line?.x == null ? "" : `x ${line.x.toFixed(2)}, y ${line.y.toFixed(2)}, within ${line.radius_90.toFixed(line.radius_90 < 1 ? 2 : 1)} m`;
  const place = [line?.room && metres, line?.floor && `floor ${line.floor}`, line?.room && `${Math.round(100 * line.room_probability)}\u00a0% sure`];
  let why = REASONS[device.reason] ?? (line ? "" : "Waiting for packets");
  if (live.dropping.length && (device.reason === "no_packets" || (!line && !device.reason))) why = `All that arrives is dropped: ${live.dropping[0].replaceAll("_", " ")}`;
  const absent = live.ended ? "" : { away: "Away", unknown: "Position unknown" }[presence];
  return {
    name: device.name ?? "This device",
    when: !line ? "" : isCurrent(device) && age < 2 ? "now" : `${duration(age)} ago`,
    where: absent || line?.room || metres || "Position unknown",
    detail: absent ? why : [...place, why].filter(Boolean).join(" · "),
    current: isCurrent(device),
  };
}

function card({ name, when, where, detail, current }, index) {
  const button = byId("devices").children[index] ?? byId("devices").appendChild(make("button"));
  const parts = [[name, "muted small"], [when, "muted small age"], [where, "big wide where"], [detail, "muted small wide"]];
  if (!button.children.length) button.append(...parts.map(([, className]) => make("span", { className })));
  parts.forEach(([text], at) => (button.children[at].textContent = text));
  Object.assign(button, { className: current ? "" : "old", ariaPressed: index === chosen && live.devices.length > 1 });
  button.onclick = () => ([chosen, following] = [index, true]);
  button.style.setProperty("--own", `var(--${current ? colourOf(index) : "line"})`);
}

function showFloor() {
  const { plan } = site.floors[floor];
  const corners = site.rooms.filter((room) => room.floor === floor).flatMap((room) => room.corners);
  map.bounds = boundsOf([...site.cells.filter((cell) => cell[2] === floor), ...corners, ...(plan ? [plan.slice(0, 2), plan.slice(2)] : [])]);
  map.setPlan(plan && `plan?floor=${floor}&run=${live.run}`, plan);
  byId("floor").value = floor;
  map.draw();
}

function showTiles() {
  const within = (room) => live.devices.filter((own) => isCurrent(own) && own.line.room === room.name && (own.line.floor ?? "") === site.floors[room.floor].name);
  const tiles = site.rooms.map((room) => [room.name, site.floors[room.floor].name, within(room).map((own) => own.name ?? "This device")]);
  fill(byId("tiles"), tiles, ([name, on, names]) =>
    make("li", { className: names.length ? "here" : "" }, make("b", {}, name), make("p", { className: "muted small" }, on), make("p", {}, names.join(", "))),
  );
}

function onSite(next) {
  [site, chosen, floor, following] = [next, 0, 0, true];
  byId("title").textContent = site.title;
  byId("simulated").hidden = !site.simulated;
  byId("devices").replaceChildren();
  byId("map").hidden = byId("key").hidden = !site.placed;
  byId("tiles").hidden = site.placed;
  byId("floor").hidden = !site.placed || site.floors.length < 2;
  fill(byId("floor"), site.floors, ({ name }, value) => make("option", { value }, `Floor: ${name}`));
}

function onLive(next) {
  connected = Boolean(next);
  if (next) [live, answeredAt] = [next, performance.now()];
  const line = live.devices[chosen]?.line;
  if (line && following && site.placed) floor = floorOf(line);
  live.devices.map(describe).forEach(card);
  const links = Object.entries(live.links).map(([name, word]) => [[name, LINKS[word]].filter(Boolean).join(": "), word]);
  const scanned = Object.entries(live.scanned).map(([word, count]) => [`${count} access points ${LINKS[word] || "as surveyed"}`, word]);
  fill(byId("links"), [...links, ...scanned], ([text, word]) => make("li", { className: ["ok", "offset", "new"].includes(word) ? "good" : "bad" }, text));
  const notices = [
    live.ended && "The input has ended.",
    live.alarm && "The survey no longer explains the traffic. Run driftloc status to see what to retake.",
    planFailed && "The floor plan is not a readable image.",
  ];
  say("notice", [...notices, ...live.troubles].filter(Boolean).join(" "));
  site.placed ? showFloor() : showTiles();
}

byId("floor").onchange = (event) => {
  floor = Number(event.target.value);
  const line = live.devices[chosen]?.line;
  following = !line || floorOf(line) === floor;
  showFloor();
};
poll(() => `live?device=${chosen}`, onSite, onLive);
