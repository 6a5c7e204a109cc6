// What both pages share. Text from the server goes only into textContent.
const POLL_MS = 250;
const PATIENCE_MS = 2500;

export const byId = (id) => document.getElementById(id);

export function make(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

// Replaces the children only when `content` has changed, so that a tap or a selection is not cut off.
export function fill(element, content, build) {
  const key = JSON.stringify(content);
  if (element.shown !== key) element.replaceChildren(...content.map(build));
  element.shown = key;
}

export function say(id, text) {
  if (byId(id).textContent !== text) byId(id).textContent = text;
  byId(id).hidden = !text;
}

export function duration(seconds) {
  if (seconds < 90) return `${Math.round(seconds)} s`;
  return seconds < 5400 ? `${Math.round(seconds / 60)} min` : `${Math.round(seconds / 3600)} h`;
}

async function fetchJson(url, patience) {
  const response = await fetch(url, { signal: AbortSignal.timeout(patience) });
  if (!response.ok) throw new Error(response.status === 403 ? "refused" : "failed");
  return response.json();
}

// Asks for ever. `onSite` is called whenever the run changes, and `onLive` with null while there is no answer.
export async function poll(liveUrl, onSite, onLive) {
  let run;
  let answeredAt = performance.now();
  for (;;) {
    let live = null;
    let refused = false;
    try {
      const answer = await fetchJson(liveUrl(), PATIENCE_MS);
      if (answer.run !== run) onSite(await fetchJson("site", 8 * PATIENCE_MS));
      [live, run, answeredAt] = [answer, answer.run, performance.now()];
    } catch (error) {
      refused = error.message === "refused";
    }
    const lost = `No answer from driftloc for ${duration((performance.now() - answeredAt) / 1000)}. Reconnecting.`;
    say("link", live ? "" : refused ? "This address is no longer valid. Open the one that driftloc printed." : lost);
    if (run) onLive(live);
    await new Promise((done) => setTimeout(done, live ? POLL_MS : 2 * POLL_MS));
  }
}
