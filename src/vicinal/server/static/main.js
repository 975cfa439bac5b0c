// Keeping the page in step with its URL, and the keyboard.

import { ask } from "./api.js";
import { byId, counted, element } from "./dom.js";
import { showChosen, showFacets } from "./facets.js";
import { hitItem } from "./hits.js";
import { showMap } from "./map.js";
import { showDocument } from "./reader.js";
import { MOST, PAGE, current, go, linkTo, whereOf } from "./state.js";

const PAUSE = 70; // milliseconds after a key
const box = byId("query");
// `listed` and `completed` are the states whose hits, and whose facets and map too, are shown.
let info, typing, question, hits = [], listed = null, completed = null, requests = new AbortController();

function say(text, isError = false) {
  byId("status").textContent = text;
  byId("status").classList.toggle("error", isError);
}

async function render() {
  requests.abort();
  const { signal } = (requests = new AbortController());
  const { open, ...state } = current();
  try {
    info ??= await ask("info", {}, { signal });
    if (!info.modes.includes(state.mode)) state.mode = info.modes[0];
    showControls(state);
    const wanted = JSON.stringify(state);
    if (listed !== wanted) {
      listed = completed = null;
      question = await showHits(state, signal);
      listed = wanted;
    }
    await Promise.all([
      showDocument(open, hits.find((hit) => hit.id === open), signal),
      completed !== wanted && showExtras(state, question, signal).then(() => (completed = wanted)),
    ]);
  } catch (error) {
    if (!signal.aborted) say(error instanceof TypeError ? "The server does not answer." : error.message, true);
  }
}

function showControls({ q, mode, like, filters }) {
  if (!typing && box.value !== q) box.value = q;
  document.title = [q, info.name].filter(Boolean).join(" – ");
  byId("name").textContent = info.name;
  byId("size").textContent = `Search ${counted(info.documents, "document")}`;
  byId("welcome").hidden = Boolean(q.trim() || like);
  byId("modes").hidden = info.modes.length < 2;
  byId("modes").querySelector(`[value=${mode}]`).checked = true;
  showChosen(filters);
}

// Returns the query as it was run.
async function showHits({ q, mode, like, k, filters }, signal) {
  const where = whereOf(filters);
  const found =
    like ? await ask("similar", { id: like, k, where }, { signal })
    : q.trim() ? await ask("search", { q, mode, k, where, complete: true }, { signal })
    : { hits: [] };
  const question = { q: found.query ?? "", mode, syntax: true };
  const next = document.activeElement === byId("more") ? hits.length : -1;
  hits = found.hits;
  byId("hits").replaceChildren(...hits.map((hit, i) => hitItem(hit, i + 1, like ? null : question)));
  byId("more").hidden = hits.length < k || k === MOST;
  titles()[next]?.focus();
  say(like ? `Most like ${like}` : !q.trim() ? "" : hits.length ? "Best matches" : "No document matches.");
  return question;
}

async function showExtras({ like, filters }, question, signal) {
  const [total, { suggestion }] = await Promise.all([
    like ? (byId("filters").hidden = true) : showFacets(question, filters, signal),
    ask("suggest", { q: question.q }, { signal }),
    info.semantic && showMap(hits, signal),
  ]);
  if (!like && hits.length && question.mode === "keyword") say(counted(total, "document"));
  byId("suggestion").hidden = !suggestion;
  byId("suggestion").replaceChildren(
    "Did you mean ", element("a", linkTo({ q: suggestion ?? "", k: PAGE }), suggestion), "?");
}

// A new query is a step in the history, and each further key only amends it.
function search() {
  clearTimeout(typing);
  typing = null;
  go({ q: box.value, like: "", k: PAGE }, { replace: history.state === "typed" });
  history.replaceState("typed", "");
}

const titles = () => [...byId("hits").querySelectorAll("h2 a")];

function move(step) {
  const stops = [box, ...titles()];
  const here = document.activeElement.closest("#hits > li")?.querySelector("h2 a");
  stops[Math.max(stops.indexOf(here), 0) + step]?.focus();
}

function onKey(event) {
  if (event.isComposing || event.ctrlKey || event.metaKey || event.altKey) return;
  if (document.querySelector("dialog[open]")) return;
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (step && event.target.type !== "radio") move(step);
  else if (["/", "Escape"].includes(event.key) && event.target !== box) box.select();
  else return;
  event.preventDefault();
}

function onInput(event) {
  clearTimeout(typing);
  if (!event.isComposing) typing = setTimeout(search, PAUSE);
}

box.addEventListener("input", onInput);
box.addEventListener("compositionend", onInput);
byId("search").addEventListener("submit", (event) => {
  event.preventDefault();
  listed = null;
  search();
  history.replaceState(null, "");
});
byId("modes").addEventListener("change", (event) => go({ mode: event.target.value, k: PAGE }));
byId("more").addEventListener("click", () => go({ k: current().k + 2 * PAGE }, { replace: true }));
byId("filters").open = matchMedia("(min-width: 760px)").matches;
addEventListener("keydown", onKey);
addEventListener("popstate", render);
render();
