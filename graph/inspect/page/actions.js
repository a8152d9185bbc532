// What a person can do to a run.
import { runPath, send } from './api.js';
import { action, dialog, field } from './controls.js';
import { h } from './dom.js';
import { label } from './format.js';
import { runLink } from './links.js';
import { editor, jsonEditor } from './schema.js';

const primary = name => h('button.primary', name);

export function forkDialog(id, step) {
  const newID = h('input', { placeholder: 'Optional', autocomplete: 'off' });
  const warning = 'The copy has the history up to this step. Nothing runs until you resume it, and then the later steps, with their effects, happen again.';
  dialog(`Fork from step ${step}`, [h('p', warning), field('ID of the copy', newID)], primary('Fork'), async () => {
    location.hash = runLink((await send(runPath(id, '/fork'), { id: newID.value, step })).id);
  });
}

function stateDialog(title, button, { id, state, step }, part, method) {
  const edited = jsonEditor('State', state);
  dialog(title, edited.element, primary(button), () => send(runPath(id, part), { state: edited.read(), step }, method));
}

function messageDialog(id, input, schema) {
  const value = editor(schema, label(input));
  dialog('Message for the next turn', value.element, primary('Send'), () => send(runPath(id, '/messages'), { input, value: value.read() }));
}

function cancelDialog(id) {
  dialog('Cancel this run?', h('p', 'It ends for good. Its history stays, and can be forked.'),
    h('button.danger', 'Cancel the run'), () => send(runPath(id, '/cancel')));
}

/** The buttons that fit a run. latest gives it as it stands when one is pressed. */
export function runActions(latest, server) {
  const { id, status, active, questions, graph: name } = latest();
  if (server.read_only || status === 'cancelled') return [];
  const graph = server.graphs.find(g => g.name === name), inputs = Object.entries(graph?.inputs ?? {});
  const done = status === 'done', resumable = !done && !active && (status !== 'paused' || !questions || latest().due);
  return [
    status === 'running' && active && action('Pause', () => send(runPath(id, '/pause'))),
    resumable && action(status === 'failed' ? 'Retry' : 'Resume', () => send(runPath(id, '/resume')), 'button.primary'),
    inputs.map(([input, schema]) => action(`Send ${input}`, () => messageDialog(id, input, schema))),
    graph && done && !inputs.length && action('Continue', () => stateDialog('Start the next turn', 'Continue', latest(), '/continue')),
    graph && !active && action('Edit state', () => stateDialog('Edit the state', 'Save', latest(), '/state', 'PUT')),
    !done && action('Cancel run', () => cancelDialog(id), 'button.danger'),
  ];
}
