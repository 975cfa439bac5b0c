// The collection as dots on a plane, with the hits marked.

import { ask } from "./api.js";
import { byId, shape } from "./dom.js";
import { go } from "./state.js";

const SIZE = 300;
const MARGIN = 16;
const MOST_MARKED = 50;

export async function showMap(hits, signal) {
  const ids = hits.slice(0, MOST_MARKED).map((hit) => hit.id);
  const [sample, marked] = await Promise.all([
    ask("map", {}, { signal }), ask("map", {}, { signal, body: { ids } }),
  ]);
  const all = [...sample.points, ...marked.points];
  const [x, y] = ["x", "y"].map((axis) => scaleOf(all.map((point) => point[axis])));
  const dot = (point, attributes, ...parts) =>
    shape("g", {
      transform: `translate(${x(point.x)} ${SIZE - y(point.y)})`,
      click: () => go({ open: point.id }),
      ...attributes,
    }, shape("title", {}, point.label), parts);
  const radius = sample.points.length > 300 ? 1.7 : 3;
  const rankOf = (point) => ids.indexOf(point.id) + 1;
  byId("map").replaceChildren(
    ...sample.points.map((point) => dot(point, {}, shape("circle", { r: radius }))),
    ...marked.points.sort((a, b) => rankOf(b) - rankOf(a)).map((point) =>
      dot(point, { class: "hit" }, shape("circle", { r: 8.5 }), shape("text", {}, rankOf(point)))));
  byId("atlas").hidden = !all.length;
}

function scaleOf(values) {
  const low = Math.min(...values);
  const span = Math.max(...values) - low;
  return (value) => MARGIN + (SIZE - 2 * MARGIN) * (span ? (value - low) / span : 0.5);
}
