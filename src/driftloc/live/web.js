// Polls /live and draws it. The map's units are metres. Text from the server goes only into textContent.
const POLL_MS = 250;
const REASONS = {
  no_packets: "no packets are arriving",
  empty_csi: "the packets hold no usable CSI",
  too_few_packets: "too few packets",
  unknown_ap: "no surveyed access point is heard",
  other_layout: "the frames' width or antennas differ from the survey's",
  unfamiliar_place: "this is unlike any surveyed place",
};

const byId = (id) => document.getElementById(id);
const fetchJson = async (url) => (await fetch(url)).json();

function set(element, attributes) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  return element;
}

function add(parent, tag, attributes) {
  return byId(parent).appendChild(set(document.createElementNS(byId("map").namespaceURI, tag), attributes));
}

function drawSite(site) {
  byId("title").textContent = site.title;
  byId("simulated").hidden = !site.simulated;
  const corners = site.plan ? [site.plan.slice(0, 2), site.plan.slice(2)] : [];
  const [[left, right], [bottom, top]] = [0, 1].map((axis) => {
    const values = [...site.cells, ...corners].map((place) => place[axis]).sort((a, b) => a - b);
    return [values[0] - site.spacing / 2, values.at(-1) + site.spacing / 2];
  });
  const unit = Math.max(right - left, top - bottom) / 100;
  const box = [left - 4 * unit, -top - 4 * unit, right - left + 8 * unit, top - bottom + 12 * unit];
  set(byId("map"), { viewBox: box.join(" ") });
  if (site.plan) {
    const [x0, y0, x1, y1] = site.plan;
    const transform = `matrix(${x1 - x0} 0 0 ${y0 - y1} ${x0} ${y1})`;
    const image = add("plan", "image", { href: "plan", width: 1, height: 1, preserveAspectRatio: "none", transform });
    image.addEventListener("error", () => (byId("notice").textContent = "The floor plan is not a readable image."));
  }
  const side = 1.2 * site.spacing; // Cells are not on an exact grid, so they overlap rather than leave seams.
  for (const [x, y] of site.cells) add("cells", "rect", { x: x - side / 2, y: y - side / 2, width: side, height: side });
  for (const [cx, cy] of site.cells.slice(0, site.points)) add("points", "circle", { cx, cy, r: 0.4 * unit });
  set(byId("dot"), { r: unit });
  const metres = 10 ** Math.floor(Math.log10(40 * unit));
  set(byId("scale"), { d: `M ${left} ${5 * unit - bottom} h ${metres}` });
  const transform = `translate(${left + metres + unit} ${5.7 * unit - bottom}) scale(${unit / 7})`;
  set(byId("scale-label"), { transform }).textContent = `${metres} m`;
}

function showStatus(text, warning) {
  byId("status").textContent = text;
  byId("status").classList.toggle("warning", warning);
}

function drawLive({ line, belief, trail, floor, ended }) {
  const shownFloor = floor ?? site.floors[0];
  for (const layer of ["cells", "points"]) {
    [...byId(layer).children].forEach((cell, index) => set(cell, { display: site.floors[index] === shownFloor ? "inline" : "none" }));
  }
  if (!line) return showStatus("Waiting for packets", false);
  const where = line.known ? `x ${line.x.toFixed(2)} m, y ${line.y.toFixed(2)} m${floor ? `, floor ${floor}` : ""}` : `Position unknown: ${REASONS[line.reason]}`;
  showStatus(ended ? `${where} (the input has ended)` : where, !line.known);
  byId("ap").textContent = line.ap ?? "–";
  byId("radius").textContent = line.known ? `${line.radius_90.toFixed(1)} m` : "–";
  byId("drift").textContent = line.drift.toFixed(2) + (line.alarm ? ": survey again" : "");
  byId("drift").classList.toggle("warning", line.alarm);
  byId("dropped").textContent = line.dropped.toLocaleString("en");
  [...byId("cells").children].forEach((cell, index) => {
    set(cell, { fill: `color-mix(in srgb, var(--belief) ${belief?.[index] ?? 0}%, #f0f5fb)` });
  });
  set(byId("trail"), { points: trail.join(" ") });
  set(byId("position"), { visibility: line.known ? "visible" : "hidden" });
  if (line.known) {
    set(byId("position"), { transform: `translate(${line.x} ${line.y})` });
    set(byId("ring"), { r: line.radius_90 });
  }
}

async function poll() {
  try {
    drawLive(await fetchJson("live"));
    setTimeout(poll, POLL_MS);
  } catch {
    // A later run may serve another site here, so this page does not resume by itself.
    showStatus("driftloc track has stopped. Reload once it runs again.", true);
    set(byId("position"), { visibility: "hidden" });
  }
}

const site = await fetchJson("site");
drawSite(site);
poll();
