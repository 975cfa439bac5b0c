// The filters: values to choose, and those that are chosen.

import { ask } from "./api.js";
import { byId, element } from "./dom.js";
import { PAGE, go, whereOf } from "./state.js";

const same = (one, other) => one[0] === other[0] && one[1] === other[1];

function toggle(filters, filter) {
  const others = filters.filter((each) => !same(each, filter));
  go({ filters: others.length < filters.length ? others : [...filters, filter], k: PAGE });
}

export function showChosen(filters) {
  byId("chosen").replaceChildren(...filters.map((filter) =>
    element("button", { title: "Remove this filter", click: () => toggle(filters, filter) },
      `${filter[0]}: ${filter[1]} ✕`)));
}

// Returns how many documents there are. A field's own choices do not narrow its counts.
export async function showFacets(question, filters, signal) {
  const all = await ask("facets", { ...question, where: whereOf(filters) }, { signal });
  const fields = new Map(Object.entries(all.fields));
  for (const field of new Set(filters.map(([name]) => name))) {
    const where = whereOf(filters.filter(([name]) => name !== field));
    const own = await ask("facets", { ...question, where, field }, { signal });
    fields.set(field, own.fields[field] ?? []);
  }
  const focused = document.activeElement.dataset.filter;
  const groups = [...fields].filter(([, values]) => values.length);
  byId("facets").replaceChildren(...groups.map((group) => fieldset(...group, filters)));
  byId("filters").hidden = !groups.length;
  [...byId("facets").querySelectorAll("input")].find((box) => box.dataset.filter === focused)?.focus();
  return all.total;
}

function fieldset(field, values, filters) {
  return element("fieldset", {}, element("legend", {}, field), values.map(({ value, count }) => {
    const filter = [field, value];
    const box = element("input", {
      type: "checkbox", "data-filter": JSON.stringify(filter), change: () => toggle(filters, filter),
    });
    box.checked = filters.some((each) => same(each, filter));
    return element("label", {}, box,
      element("bdi", { title: value }, String(value)), element("small", {}, count.toLocaleString("en")));
  }));
}
