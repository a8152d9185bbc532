// Elements are built from nodes and text, never from markup, so nothing that a
// user or a model wrote can become part of the page.

function build(element, classes, rest) {
  if (classes.length) element.setAttribute('class', classes.join(' '));
  const attributes = rest[0]?.constructor === Object ? rest.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === 'function') element.addEventListener(name.slice(2), value);
    else if (name === 'style') Object.assign(element.style, value);
    else if (value !== false && value != null) element.setAttribute(name, value === true ? '' : value);
  }
  return fill(element, rest);
}

/** Makes an element from "tag.class", optional attributes, and children. */
export function h(selector, ...rest) {
  const [tag, ...classes] = selector.split('.');
  return build(document.createElement(tag), classes, rest);
}

/** Is h for SVG. */
export function svg(selector, ...rest) {
  const [tag, ...classes] = selector.split('.');
  return build(document.createElementNS('http://www.w3.org/2000/svg', tag), classes, rest);
}

/** Replaces an element's children. Falsy ones are left out. */
export function fill(element, ...children) {
  element.replaceChildren();
  for (const child of children.flat(Infinity)) if (child) element.append(child);
  return element;
}

const drawn = new WeakMap();

/**
 * Makes parent hold an element for each item. One whose key was there before is
 * left alone, so a live view keeps its focus, selection and half-filled forms.
 */
export function keyed(parent, items, keyOf, draw) {
  const before = drawn.get(parent) ?? new Map();
  const after = new Map(items.map(item => {
    const key = keyOf(item);
    return [key, before.get(key) ?? draw(item)];
  }));
  for (const [key, element] of before) if (!after.has(key)) element.remove();
  let next = parent.firstChild;
  for (const element of after.values()) {
    if (element === next) next = next.nextSibling;
    else parent.insertBefore(element, next);
  }
  drawn.set(parent, after);
}

/** Redraws parent from data, unless the data is the same as last time. */
export function redraw(parent, data, draw) {
  keyed(parent, [data], JSON.stringify, () => h('div.contents', draw(data)));
}

/** Draws the first few items, and a button that draws more. */
export function some(items, draw, first = 8) {
  const rest = items.slice(first);
  const more = () => h('button.link', {
    type: 'button',
    onclick: ({ target }) => target.replaceWith(h('div.contents', some(rest, draw, 200))),
  }, `Show more (${rest.length.toLocaleString()})`);
  return [items.slice(0, first).map(draw), rest.length > 0 && more()];
}

/** A disclosure whose body is drawn when it is first opened. */
export function folded(summary, draw) {
  const details = h('details', h('summary', summary));
  details.addEventListener('toggle', () => details.append(h('div.folded', draw())), { once: true });
  return details;
}

export const badge = status => h('span.badge', { 'data-status': status }, status);
export const problem = text => h('p.problem', { role: 'alert' }, text);
export const empty = (title, hint) => h('div.empty', h('strong', title), h('p', hint));

/** A labelled row of a details list, left out if there is nothing to show. */
export function fact(label, ...content) {
  return content.flat(Infinity).some(Boolean) && [h('dt', label), h('dd', content)];
}

/** Links of which one is current. Each is [label, href, isCurrent]. */
export function tabs(name, links) {
  return h('nav.tabs', { 'aria-label': name },
    links.map(([label, href, current]) => h('a', { href, 'aria-current': current && 'page' }, label)));
}
