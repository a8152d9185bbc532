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
    question.payload != null && plain(question.payload),
    !server.read_only && answerForm(runID, question));
}

function answerForm(runID, { id, name, schema }) {
  const answer = async value => {
    await send(runPath(runID, '/answers'), { answers: [{ id, value }] });
    element.replaceWith(h('p.meta', { role: 'status' }, 'The answer is stored.'));
  };
  let element;
  if (typeOf(schema) === 'boolean') {
    const [yes, no] = /approv/i.test(name) ? ['Approve', 'Reject'] : ['Yes', 'No'];
    element = form([], [h('button.primary', { value: 'yes' }, yes), h('button', no)], button => answer(button.value === 'yes'));
  } else {
    const value = editor(schema, 'Answer');
    element = form(value.element, 'Send answer', () => answer(value.read()));
  }
  return element;
}
