// Shows JSON values of any size.
import { h, some, folded, fact } from './dom.js';
import { count, label } from './format.js';
import { isRecord } from './json.js';

/** Long text, cut until the reader asks for the rest. */
export function text(content, selector = 'span.text', length = 400) {
  const shown = h(selector, content.slice(0, length));
  if (content.length > length) {
    shown.append('… ', h('button.link', { type: 'button', onclick: () => shown.replaceChildren(content) }, 'Show all'));
  }
  return shown;
}

/** An error's message, cut before the stack of a panic. */
export const failure = message => message && text(message, 'span.text.bad', Math.min(400, message.split('\n\n')[0].length));

/** A value as JSON: on one line if it is short, and otherwise as a tree. */
export function json(value, openLevels = 1) {
  const list = Array.isArray(value);
  if (!list && !isRecord(value)) return text(JSON.stringify(value ?? null), typeof value === 'string' ? 'code.string' : 'code.literal');
  const entries = Object.entries(value);
  if (entries.length < 5 && (openLevels < 2 || !entries.length) && JSON.stringify(value).length < 70) return h('code', JSON.stringify(value));
  const draw = () => some(entries, ([key, item]) => h('div.entry', h('code.key', key), json(item, openLevels - 1)), 30);
  return openLevels > 0 ? h('div.tree', draw()) : folded(count(entries.length, list ? 'item' : 'field'), draw);
}

/** A value for someone who has to decide on it: all of it, with plain labels. */
export function plain(value) {
  if (isRecord(value)) return h('dl.facts', Object.entries(value).map(([name, item]) => fact(label(name), plain(item))));
  if (Array.isArray(value) && value.length) return h('ul.plain', value.map(item => h('li', plain(item))));
  return h('span.text', typeof value === 'string' && value ? value : JSON.stringify(value));
}
