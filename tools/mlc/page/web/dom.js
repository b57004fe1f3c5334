// Builds elements. A string only ever becomes a text node, so no name in a model can be markup.

export function byId(id) {
  return document.getElementById(id);
}

/** Children may be nested in arrays, and those that are false or empty are left out. */
export function fill(parent, ...children) {
  parent.replaceChildren();
  for (const child of children.flat(Infinity)) if (child) parent.append(child);
  return parent;
}

function withAttributes(node, attributes) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  return node;
}

export function html(tag, attributes, ...children) {
  return fill(withAttributes(document.createElement(tag), attributes), children);
}

export function svg(tag, attributes, ...children) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  return fill(withAttributes(node, attributes), children);
}

/** Leaves out the items that are false or empty. */
export function joined(items, separator) {
  return items.filter(Boolean).map((item, index) => (index > 0 ? [separator, item] : item));
}

export function quiet(...children) {
  return html("span", { class: "quiet" }, children);
}

/** `tone` is one of the style sheet's colours. */
export function tag(text, tone = "quiet") {
  return html("span", { class: "tag", style: `--tone: var(--${tone})` }, text);
}

export function swatch(tone) {
  return html("span", { class: "swatch", style: `--tone: var(--${tone})` });
}

/** A right-to-left name must not reorder the text around it. */
export function isolated(text) {
  return html("bdi", {}, text);
}
