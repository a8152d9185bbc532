import { h, badge, empty, keyed, redraw, tabs } from './dom.js';
import { label, when } from './format.js';
import { runLink, runsLink } from './links.js';
import { pagedList } from './pages.js';

const statuses = ['running', 'paused', 'failed', 'done', 'cancelled'];

export async function runsView({ route: { params }, server, signal }) {
  const { status, graph } = params;
  const rows = h('tbody'), none = h('div');
  const table = h('table.runs', h('thead', h('tr', ['Run', 'Graph', 'Status', 'Step', 'Updated'].map(name => h('th', { scope: 'col' }, name)))), rows);
  const foot = await pagedList({
    path: 'runs', params, link: runsLink, signal,
    draw({ runs }) {
      keyed(rows, runs, run => JSON.stringify(run), row);
      table.hidden = !runs.length;
      redraw(none, !runs.length, nothing => nothing && (status || graph
        ? empty('No runs match', 'Try another status or graph.')
        : empty('No runs yet', 'They appear here as soon as they start.')));
    },
  });
  const filters = [['All', runsLink({ graph }), !status], ...statuses.map(name => [label(name), runsLink({ status: name, graph }), name === status])];
  return {
    title: 'Runs',
    element: [
      h('div.heading', h('h1', 'Runs'), h('div.buttons', graphFilter(server, params), finder())),
      h('section.card.flush', tabs('Status', filters), table, none), foot,
    ],
  };
}

function row(run) {
  return h('tr',
    h('td', h('a', { href: runLink(run.id) }, run.id)),
    h('td', h('a.quiet', { href: runsLink({ graph: run.graph }) }, run.graph)),
    h('td', badge(run.status)), h('td', run.step.toLocaleString()), h('td', when(run.updated)));
}

function graphFilter(server, { status, graph }) {
  const names = new Set([...server.graphs.map(g => g.name), graph].filter(Boolean));
  return names.size > 0 && h('select', {
    'aria-label': 'Graph',
    onchange: ({ target }) => { location.hash = runsLink({ status, graph: target.value }); },
  }, h('option', { value: '' }, 'All graphs'), [...names].map(name => h('option', { value: name, selected: name === graph }, name)));
}

function finder() {
  const id = h('input', { type: 'search', required: true, placeholder: 'Open a run by ID', 'aria-label': 'Open a run by ID' });
  return h('form', { role: 'search', onsubmit: event => { event.preventDefault(); location.hash = runLink(id.value); } }, id);
}
