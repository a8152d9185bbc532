import { runPath, send } from './api.js';
import { form } from './controls.js';
import { h } from './dom.js';
import { label, when } from './format.js';
import { editor, typeOf } from './schema.js';
import { plain } from './value.js';

/** An open question with a form for its answer. origin says where it is from. */
export function questionCard(runID, question, server, origin) {
  return h('section.card.question',
    h('header', h('h2', label(question.name)), h('p.meta', origin,
      h('span', `asked by ${question.path || question.node} `, when(question.asked)),
      question.deadline && h('span', 'closes ', when(question.deadline)))),
    h('div.stack', question.payload != null && plain(question.payload), !server.read_only && answerForm(runID, question)));
}

function answerForm(runID, { id, name, schema }) {
  const { fields, buttons, read } = answerControls(name, schema);
  const element = form(fields, buttons, async pressed => {
    await send(runPath(runID, '/answers'), { answers: [{ id, value: read(pressed?.value === 'yes') }] });
    element.replaceWith(h('p.meta', { role: 'status' }, 'The answer is stored.'));
  });
  // The second half of a double click must not answer the question that slid under the pointer.
  element.addEventListener('click', event => event.detail > 1 && event.target.type === 'submit' && event.preventDefault());
  return element;
}

// A yes or no is two buttons rather than a box to tick, so that neither is given by
// default. The disabled button before them keeps Enter in a field from pressing one.
function answerControls(name, schema) {
  const either = (yes, no) => [h('button', { hidden: true, disabled: true }), h('button.primary', { value: 'yes' }, yes), h('button', no)];
  if (typeOf(schema) === 'boolean') {
    return { fields: [], buttons: /approv/i.test(name) ? either('Approve', 'Reject') : either('Yes', 'No'), read: yes => yes };
  }
  const { approve, ...properties } = schema?.properties ?? {};
  if (typeOf(approve) === 'boolean') {
    const rest = editor({ ...schema, properties }, 'Answer');
    return { fields: rest.element, buttons: either('Approve', 'Reject'), read: yes => ({ ...rest.read(), approve: yes }) };
  }
  const { element, read } = editor(schema, 'Answer');
  return { fields: element, buttons: 'Send answer', read };
}
