import { get, runPath } from './api.js';
import { forkDialog } from './actions.js';
import { action, pager } from './controls.js';
import { h, badge, fact, folded, keyed, redraw, some } from './dom.js';
import { duration, when } from './format.js';
import { runLink } from './links.js';
import { failure, json, text } from './value.js';

const pageSize = 25;
const causes = { input: 'Started', turn: 'New turn', update: 'State edited', migrate: 'Migrated' };
const verbs = { set: '=', append: '+=', extend: '+=', delete: 'deleted', splice: '=' };

/** The timeline's tab: a page of steps, newest first, that ends at ?to= or follows the run. */
export function timelinePanel({ id, activity, server, signal }, params) {
  const current = h('div.contents'), steps = h('ol.steps'), foot = h('div');
  const pinned = /^\d+$/.test(params.to) ? Number(params.to) : Infinity;
  let checkpoints = [], loaded = -1;

  async function update(run) {
    const last = Math.min(pinned, run.step), first = Math.max(0, last - pageSize + 1);
    if (last !== loaded) {
      checkpoints = checkpoints.filter(({ step }) => step >= first);
      for (let from = Math.max(first, loaded + 1); from <= last;) {
        const page = await get(runPath(id, '/history', { from, limit: last - from + 1 }), signal);
        checkpoints = [...checkpoints.filter(({ step }) => step < from), ...page.checkpoints];
        from = page.from;
      }
      loaded = last;
    }
    const setbacks = step => activity.setbacks.get(step) ?? [];
    redraw(current, [last === run.step && run.tasks?.map(task => task.status), run.step, activity.pending.length],
      ([unfinished]) => unfinished?.length > 0 && openStep(run, activity.pending));
    keyed(steps, checkpoints.toReversed(), ({ step }) => `${step} ${setbacks(step).length}`,
      checkpoint => stepRow(id, checkpoint, setbacks(checkpoint.step), server));
    const page = to => runLink(id, 'timeline', { to: to < run.step ? to : null });
    redraw(foot, [first, last < run.step], () => pager(
      last < run.step && ['Newest', page(run.step)], last + pageSize < run.step && ['Newer', page(last + pageSize)],
      first > 0 && ['Older', page(first - 1)], first > pageSize && ['Oldest', page(pageSize - 1)]));
  }
  return { element: [current, steps, foot], update };
}

function nodeNames(tasks) {
  return [...Map.groupBy(tasks, task => task.node)].map(([node, same]) => same.length > 1 ? `${node} ×${same.length.toLocaleString()}` : node).join(', ');
}

function elapsed(tasks) {
  const timed = tasks.filter(task => task.started && task.ended);
  const extreme = (pick, field) => timed.map(task => Date.parse(task[field])).reduce((a, b) => pick(a, b));
  return timed.length > 0 && duration(extreme(Math.max, 'ended') - extreme(Math.min, 'started'));
}

const urgency = ['failed', 'paused', 'running', 'pending', 'done'];
export const byUrgency = (a, b) => urgency.indexOf(a.status) - urgency.indexOf(b.status);

function openStep(run, setbacks) {
  const tasks = run.tasks.toSorted(byUrgency);
  return h('div.step.open', h('span.number', { 'data-status': run.status }, (run.step + 1).toLocaleString()),
    h('div.tasks', some(tasks, task => h('div.call', h('h3', task.path), badge(task.status)))),
    setbacks.length > 0 && h('dl.facts', setbackFact(setbacks)));
}

function setbackFact(events) {
  const outcome = ({ kind, to }) => to ? `handed to ${to}` : kind === 'retry' ? 'tried again' : 'gave up';
  return fact('Errors', some(events, event => h('div',
    h('small', `${event.path}, attempt ${event.attempt}, ${outcome(event)}: `), failure(event.error))));
}

function change({ path, op, value }) {
  return h('div.entry', path && h('code.key', `${path} ${verbs[op] ?? op}`), op !== 'delete' && json(value, path ? 0 : 1));
}

function stepRow(id, { step, time, cause, tasks = [], changes = [], routes = [], answers = [], notes = [] }, setbacks, server) {
  const route = ({ from, to, reason }) => h('div.entry', h('span', `${from} → ${to}`), reason && text(reason, 'small.text'));
  const answer = ({ question, value, by }) => h('div.entry', h('span', question), json(value), by && h('small', `by ${by}`));
  const note = ({ name, path, data }) => h('div.entry', h('code.key', `${name} in ${path}`), json(data, 0));
  return h('li.step', { 'data-step': step }, h('span.number', step.toLocaleString()),
    h('header', h('h3', causes[cause] ?? nodeNames(tasks)), h('p.meta', elapsed(tasks) && h('span', elapsed(tasks)), when(time)),
      h('a', { href: runLink(id, 'state', { step }), 'aria-label': `State at step ${step}` }, 'State'),
      !server.read_only && action('Fork', () => forkDialog(id, step), 'button.link')),
    h('dl.facts', setbackFact(setbacks), fact('Answers', some(answers, answer)), fact('Changes', some(changes, change)),
      fact('Edges', some(routes, route)), fact('Notes', notes.length > 0 && folded(String(notes.length), () => some(notes, note, 30)))));
}
