// All that the page shows follows from its URL.

export const PAGE = 10;
export const MOST = 1000;

export function current() {
  const given = new URLSearchParams(location.search);
  return {
    q: given.get("q") ?? "",
    mode: given.get("mode") ?? "",
    like: given.get("like") ?? "",
    open: given.get("open") ?? "",
    k: Math.min(Math.max(parseInt(given.get("k")) || PAGE, 1), MOST),
    filters: given.getAll("filter").flatMap(parsedFilter),
  };
}

// Each is a field and a value, in JSON, which keeps the number 7 apart from the text "7".
function parsedFilter(text) {
  try {
    const [field, value] = JSON.parse(text);
    return typeof field === "string" && value !== undefined ? [[field, value]] : [];
  } catch {
    return [];
  }
}

export function urlWith(changes) {
  const { filters, k, ...texts } = { ...current(), ...changes };
  const entries = [
    ...Object.entries(texts).filter(([, value]) => value),
    ...filters.map((filter) => ["filter", JSON.stringify(filter)]),
    ...(k === PAGE ? [] : [["k", k]]),
  ];
  return entries.length ? `?${new URLSearchParams(entries)}` : location.pathname;
}

export function go(changes, { replace = false } = {}) {
  history[replace ? "replaceState" : "pushState"](null, "", urlWith(changes));
  dispatchEvent(new Event("popstate"));
}

// The attributes of a link that changes the state, and that also works in a new tab.
export const linkTo = (changes) => ({
  href: urlWith(changes),
  click(event) {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    go(changes);
  },
});

// Values of one field are alternatives, and fields must all hold.
export function whereOf(filters) {
  const fields = [...new Set(filters.map(([field]) => field))];
  const valuesOf = (wanted) => filters.filter(([field]) => field === wanted).map(([, value]) => value);
  return fields.length ? JSON.stringify(Object.fromEntries(fields.map((f) => [f, valuesOf(f)]))) : "";
}
