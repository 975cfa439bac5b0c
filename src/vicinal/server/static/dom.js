// Making elements. Text only ever goes in as text nodes, so markup in a document stays text.

export const byId = (id) => document.getElementById(id);

export function element(tag, attributes, ...children) {
  return filled(document.createElement(tag), attributes, children);
}

export function shape(tag, attributes, ...children) {
  return filled(document.createElementNS(byId("map").namespaceURI, tag), attributes, children);
}

function filled(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") node.addEventListener(name, value);
    else node.setAttribute(name, value);
  }
  for (const child of children.flat()) if (child || child === 0) node.append(child);
  return node;
}

export const counted = (number, noun) =>
  `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
