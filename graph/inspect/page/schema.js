// Builds form controls from a JSON Schema. A control is {element, read}, and
// read gives undefined for an optional value that was left empty.
import { field } from './controls.js';
import { h, fill } from './dom.js';
import { label } from './format.js';
import { isRecord, parse } from './json.js';

export const typeOf = schema => [schema?.type].flat().find(type => type !== 'null');
const nullable = schema => [schema?.type].flat().includes('null');

function control(schema, name, value, required) {
  const draw = schema?.enum ? choice : { string, integer: number, number, boolean, array, object }[typeOf(schema)] ?? anything;
  const { element, read, blank } = draw(schema ?? {}, schema?.title ?? name, value ?? schema?.default, required);
  // Go marks a field as required even when its zero value will do.
  return { element, read: () => read() ?? (!required ? undefined : nullable(schema) ? null : blank) };
}

function choice(schema, name, value, required) {
  const select = h('select', { required }, h('option', { value: '' }, required ? 'Choose…' : 'None'),
    schema.enum.map((option, i) => h('option', { value: i, selected: option === value }, String(option))));
  return { element: field(name, select, schema.description), read: () => schema.enum[select.value], blank: null };
}

function string(schema, name, value) {
  const input = h('textarea', { rows: 1, maxlength: schema.maxLength, required: schema.minLength > 0 }, value);
  return { element: field(name, input, schema.description), read: () => input.value || undefined, blank: '' };
}

function number(schema, name, value) {
  const whole = typeOf(schema) === 'integer';
  const input = h('input', {
    type: 'number', step: whole ? 1 : 'any', min: schema.minimum, max: schema.maximum,
    placeholder: nullable(schema) ? null : '0', value: JSON.stringify(value ?? undefined),
  });
  const read = () => /^-?[1-9]\d*$/.test(input.value) ? parse(input.value) : input.value ? Number(input.value) : undefined;
  return { element: field(name, input, schema.description), read, blank: 0 };
}

function boolean(schema, name, value, required) {
  if (nullable(schema)) return choice({ ...schema, enum: [true, false] }, name, value, false);
  const input = h('input', { type: 'checkbox', checked: value === true });
  const element = h('label.check', input, h('span', name), schema.description && h('small', schema.description));
  return { element, read: () => input.checked || (required ? false : undefined) };
}

function array(schema, name, value) {
  const items = new Set(), list = h('div.contents');
  const append = initial => {
    const item = control(schema.items, 'Item', initial, true);
    const remove = () => { items.delete(item); row.remove(); add.focus(); };
    const row = h('div.item', item.element, h('button.link', { type: 'button', onclick: remove }, 'Remove'));
    items.add(item);
    list.append(row);
    return row;
  };
  const add = h('button.link', { type: 'button', onclick: () => append().querySelector('input, textarea, select, button').focus() }, 'Add an item');
  if (Array.isArray(value)) value.forEach(item => append(item));
  return { element: group(name, schema, list, add), read: () => items.size ? [...items].map(item => item.read()) : undefined, blank: [] };
}

function object(schema, name, value, required) {
  if (!schema.properties) return { ...anything(schema, name, value), blank: {} };
  const needed = schema.required ?? [];
  const fields = Object.entries(schema.properties).map(([key, property]) =>
    [key, control(property, label(key) + (needed.includes(key) ? '' : ' (optional)'), isRecord(value) ? value[key] : undefined, needed.includes(key))]);
  const read = () => Object.fromEntries(fields.map(([key, item]) => [key, item.read()]));
  const elements = fields.map(([, item]) => item.element);
  if (required && !nullable(schema)) return { element: group(name, schema, elements), read };
  const inner = h('fieldset.bare', elements);
  const reveal = () => { inner.hidden = inner.disabled = !present.checked; };
  const present = h('input', { type: 'checkbox', checked: isRecord(value), onchange: reveal });
  reveal();
  return { element: group(name, schema, h('label.check', present, h('span', 'Set this')), inner), read: () => present.checked ? read() : undefined };
}

function anything(schema, name, value) {
  const input = h('textarea.json', { rows: 2, spellcheck: 'false', placeholder: 'JSON' }, JSON.stringify(value ?? undefined, null, 2));
  const read = () => {
    try {
      return input.value.trim() ? parse(input.value) : undefined;
    } catch (error) {
      throw new Error(`${name} is not JSON: ${error.message}`);
    }
  };
  return { element: field(name, input, schema.description), read, blank: null };
}

function group(name, schema, ...children) {
  return h('fieldset', h('legend', name), schema.description && h('small', schema.description), children);
}

/** A value as JSON text alone. */
export const jsonEditor = (name, value) => control({}, name, value, true);

/** The controls for a value. One with parts can be switched to JSON and back. */
export function editor(schema, name) {
  let asJSON = false, current = control(schema, name, undefined, true);
  const holder = h('div.editor', current.element);
  const toggle = h('button.link', {
    type: 'button',
    onclick: () => {
      let value;
      try {
        value = current.read();
      } catch (error) {
        toggle.nextSibling.textContent = error.message;
        return;
      }
      asJSON = !asJSON;
      current = control(asJSON ? {} : schema, name, value, true);
      fill(holder, current.element);
      toggle.textContent = asJSON ? 'Edit as a form' : 'Edit as JSON';
      toggle.nextSibling.textContent = '';
    },
  }, 'Edit as JSON');
  const parts = Boolean(schema?.properties || schema?.items);
  return { element: [holder, parts && h('div.switch', toggle, h('small', { role: 'alert' }))], read: () => current.read() };
}
