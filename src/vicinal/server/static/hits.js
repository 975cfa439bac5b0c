// A hit in the list, and why it is there.

import { ask } from "./api.js";
import { counted, element } from "./dom.js";
import { PAGE, linkTo } from "./state.js";

const MOST_TAGS = 4;

export const likeLink = (id) =>
  element("a", linkTo({ like: id, q: "", open: "", k: PAGE }), "More like this");

export const placeOf = ({ heading, page, line }) =>
  [heading, page && `page ${page}`, line && `line ${line}`].filter(Boolean);

export const spelled = (value) =>
  Array.isArray(value) ? value.map(spelled).join(", ")
  : typeof value === "object" ? JSON.stringify(value)
  : String(value);

// `question` is null where no query can explain the hit.
export function hitItem(hit, rank, question) {
  const place = placeOf({ ...hit, heading: hit.heading === hit.title ? null : hit.heading });
  const source = [hit.title && hit.id, !hit.id.startsWith(hit.file ?? "") && hit.file];
  const tags = Object.entries(hit.metadata).slice(0, MOST_TAGS);
  const reasons = element("div", { class: "reasons", hidden: "" });
  return element("li", { "data-id": hit.id },
    element("span", { class: "rank", "aria-hidden": "true" }, rank),
    element("h2", { dir: "auto" }, element("a", linkTo({ open: hit.id }), hit.title || hit.id)),
    element("p", { class: "place" },
      [...source, ...place].filter(Boolean).map((part) => element("bdi", {}, part))),
    element("p", { class: "snippet", dir: "auto" }, highlighted(hit)),
    element("footer", {},
      tags.map(([field, value]) => element("bdi", { class: "tag", title: field }, spelled(value))),
      element("span", { class: "actions" },
        likeLink(hit.id),
        question && whyButton(hit, question, reasons))),
    reasons);
}

function highlighted({ snippet, highlights }) {
  const characters = [...snippet];
  const edges = [0, ...highlights.flat(), characters.length];
  return edges.slice(1).map((end, i) => {
    const text = characters.slice(edges[i], end).join("");
    return i % 2 ? element("mark", {}, text) : text;
  });
}

function whyButton(hit, question, reasons) {
  const button = element("button", { "aria-expanded": "false", click }, "Why?");
  async function click() {
    button.setAttribute("aria-expanded", reasons.hidden);
    reasons.hidden = !reasons.hidden;
    if (reasons.hidden) return;
    try {
      reasons.replaceChildren(...explained(await ask("explain", { ...question, id: hit.id }), hit));
    } catch (error) {
      reasons.textContent = error.message;
    }
  }
  return button;
}

function explained(found, hit) {
  const rows = found.terms.map(({ term, score, tf, df }) =>
    [term, score, tf ? `${counted(tf, "time")} here; in ${counted(df, "passage")}` : "not here"]);
  if (found.similarity !== null) {
    rows.push(["meaning", found.similarity_score, `cosine ${found.similarity.toFixed(2)}`]);
  }
  const isReranked = Math.abs(found.score - hit.score) > 1e-3 * (1 + Math.abs(hit.score));
  return [
    element("table", {}, rows.sort((a, b) => b[1] - a[1]).map(([name, score, note]) =>
      element("tr", {},
        element("th", { scope: "row" }, name),
        element("td", {}, element("progress", { value: Math.max(score, 0), max: found.score || 1 })),
        element("td", {}, score.toFixed(2)),
        element("td", {}, note)))),
    element("p", {}, `Score ${found.score.toFixed(2)}`,
      isReranked && `, which reranking made ${hit.score.toFixed(2)}`),
  ];
}
