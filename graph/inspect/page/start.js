import { download, runPath, send } from './api.js';
import { action, field, form } from './controls.js';
import { diagram } from './diagram.js';
import { h, empty, tabs } from './dom.js';
import { label } from './format.js';
import { runLink, startLink } from './links.js';
import { editor } from './schema.js';

export function startView({ route: { params }, server }) {
  const graph = server.graphs.find(g => g.name === params.graph) ?? server.graphs[0];
  if (!graph || server.read_only) {
    return { title: 'Start a run', element: empty('This server starts no runs', 'It is read-only, or was given no graphs.') };
  }
  const inputs = Object.keys(graph.inputs ?? {});
  const input = params.from === 'state' ? undefined : inputs.find(name => name === params.input) ?? inputs[0];
  const value = input ? editor(graph.inputs[input], label(input)) : editor(graph.schema, 'State');
  const id = h('input', { placeholder: 'Optional', autocomplete: 'off' });
  const start = async () => {
    const run = await (input
      ? send(runPath(id.value || randomID(), '/messages'), { graph: graph.name, input, value: value.read() })
      : send('runs', { graph: graph.name, id: id.value, state: value.read() }));
    location.hash = runLink(run.id);
  };
  const ways = [
    ...inputs.map(name => [label(name), startLink({ graph: graph.name, input: name }), name === input]),
    ['Whole state', startLink({ graph: graph.name, from: 'state' }), !input],
  ];
  const pick = h('select', { onchange: () => { location.hash = startLink({ graph: pick.value }); } },
    server.graphs.map(({ name }) => h('option', { value: name, selected: name === graph.name }, name)));
  const dot = action('Download DOT', () => download(`graphs/${encodeURIComponent(graph.name)}/dot`, `${graph.name}.dot`), 'button.link');
  return {
    title: 'Start a run',
    element: [h('div.heading', h('h1', 'Start a run')), h('div.split.even',
      h('section.card', form([
        h('div.pair', field('Graph', pick), field('Run ID', id)),
        inputs.length > 0 && tabs('Start from', ways), value.element,
      ], 'Start', start)),
      h('section.card.flush', h('header.bar', h('h2', graph.name), dot), diagram(graph.shape).element))],
  };
}

const randomID = () => `run-${[...crypto.getRandomValues(new Uint8Array(8))].map(n => n.toString(16).padStart(2, '0')).join('')}`;
