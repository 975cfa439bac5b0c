// A whole document, in a dialog.

import { ask } from "./api.js";
import { byId, element } from "./dom.js";
import { likeLink, placeOf, spelled } from "./hits.js";
import { current, go } from "./state.js";

const dialog = byId("reader");
dialog.addEventListener("close", () => current().open && !dialog.open && go({ open: "" }));
dialog.addEventListener("click", (event) => event.target === dialog && dialog.close());

// If it is among the hits, it opens at the passage that matched.
export async function showDocument(id, hit, signal) {
  if (!id) return dialog.close();
  const found = await ask("documents", { id }, { signal });
  const isBest = (passage) => hit && String(placeOf(passage)) === String(placeOf(hit));
  const best = found.passages.length > 1 ? found.passages.find(isBest) : null;
  const facts = [["id", found.id], ...Object.entries(found.metadata)];
  byId("reader-title").textContent = found.title || found.id;
  byId("reader-body").replaceChildren(
    element("dl", {}, facts.flatMap(([name, value]) =>
      [element("dt", {}, name), element("dd", { dir: "auto" }, spelled(value))])),
    element("p", {}, likeLink(found.id)),
    element("div", { class: "text", dir: "auto" }, around(found.text, best?.text, hit)));
  if (!dialog.open) dialog.showModal();
  byId("reader-body").focus();
  byId("reader-body").scrollTop = 0;
  dialog.querySelector(".best")?.scrollIntoView({ block: "center" });
}

function around(text, passage, hit) {
  const at = passage ? text.indexOf(passage) : -1;
  if (at < 0) return marked(text, hit);
  const best = element("span", { class: "best" }, marked(passage, hit));
  return [text.slice(0, at), best, text.slice(at + passage.length)];
}

// The words that are marked in the hit's snippet.
function marked(text, hit) {
  const characters = [...(hit?.snippet ?? "")];
  const words = (hit?.highlights ?? []).map((span) => characters.slice(...span).join(""));
  if (!words.length) return [text];
  const escaped = words.map((word) => word.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"));
  const letter = "[\\p{sc=Latn}\\p{sc=Cyrl}\\p{N}]";
  const pattern = new RegExp(`(?<!${letter})(${escaped.join("|")})(?!${letter})`, "iu");
  return text.split(pattern).map((part, i) => (i % 2 ? element("mark", {}, part) : part));
}
