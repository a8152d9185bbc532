import { download, runPath } from './api.js';
import { callList, usage } from './calls.js';
import { action } from './controls.js';
import { h, badge, empty, fact, keyed, redraw } from './dom.js';
import { bytes, cost, count, duration, label } from './format.js';
import { failure, plain, text } from './value.js';

/** The team's tab: its budget, what is being written, and the waterfall. */
export function teamPanel({ id, activity: { crew } }) {
  const summary = h('div.contents'), streams = h('div.streams'), earlier = h('div'), rows = h('div.waterfall');
  const painters = new Map();
  let most = 100;

  function update(run) {
    redraw(summary, [crew.standing(), crew.outcome, crew.total, crew.hasAgents], () => crew.hasAgents
      ? overview(crew.standing(), crew) : empty('No agent has worked on this run', 'Subtasks, model calls and tool calls appear here.'));
    const writing = run.active ? [...crew.streams].slice(0, 8) : [];
    keyed(streams, writing, ([path]) => path, ([path, [{ agent }]]) => h('div.stream', h('small', `${agent ?? path} is writing`), h('div.tail', h('p.text'))));
    writing.forEach(([, tokens], i) => { streams.children[i].querySelector('p').textContent = tokens.map(token => token.text).join(''); });

    const hidden = Math.max(0, crew.subtasks.length - most);
    redraw(earlier, hidden, () => hidden > 0 && action(`Show earlier subtasks (${hidden})`, () => { most += 200; update(run); }, 'button.link.more'));
    const lines = [...leadLine(crew), ...subtaskLines(crew, crew.subtasks.slice(hidden), run), ...waitingLines(crew, run)];
    keyed(rows, lines, line => line.key, line => {
      const row = drawRow(id);
      painters.set(line.key, row.paint);
      return row.element;
    });
    for (const line of lines) painters.get(line.key)(line);
  }
  return { element: [summary, streams, earlier, rows], update };
}

function overview(budget, { outcome, total }) {
  const whole = n => Math.round(n).toLocaleString();
  const meters = budget && [['Delegations', budget.delegations, whole], ['Tokens', budget.tokens, whole],
    ['Cost', budget.cost, cost], ['Time', budget.seconds, n => duration(n * 1000)]];
  return h('div.overview',
    meters && h('div.budget', meters.map(([name, { used = 0, limit } = {}, show]) => h('div',
      h('small', name), h('strong', show(used)),
      limit > 0 && h('meter', { value: used, max: limit, high: limit * 0.8, optimum: 0, 'aria-label': `${name} used` }),
      h('small', limit > 0 ? `${show(Math.max(0, limit - used))} left` : 'no limit')))),
    (outcome || total.tokens > 0) && h('p.meta',
      outcome?.outcome && h('span', 'Outcome: ', h('strong', label(outcome.outcome)), outcome.reason && ` (${outcome.reason})`),
      outcome?.gaps && h('span', `Gaps: ${outcome.gaps.join(', ')}`),
      total.tokens > 0 && h('span', `Whole run: ${usage(total.tokens, total.cost)}`)));
}

function leadLine({ lead, isTeam }) {
  return lead.calls.length ? [{ ...lead, key: 'lead', name: isTeam ? 'supervisor' : 'agent', detail: count(lead.calls.length, 'call') }] : [];
}

const flatten = subtasks => subtasks.flatMap(subtask => [subtask, ...flatten(subtask.children)]);

function subtaskLines(crew, subtasks, run) {
  const live = new Map(run.tasks?.map(task => [task.path, task.status]));
  const lines = flatten(subtasks).map(subtask => {
    const { note } = subtask, open = note.status === 'running';
    const start = note.started ? Date.parse(note.started) : subtask.began;
    const end = open ? Math.max(start, Date.now()) : note.ended ? Date.parse(note.ended) : start;
    return {
      ...subtask, name: note.id, detail: note.worker, start: crew.working(start), end: crew.working(end),
      status: !open ? note.status : run.status === 'cancelled' ? run.status : live.get(subtask.path) ?? note.status,
    };
  });
  const first = Math.min(...lines.map(line => line.start)), length = Math.max(1, ...lines.map(line => line.end - first));
  const percent = ms => `${(100 * ms / length).toFixed(1)}%`;
  return lines.map(line => ({ ...line, bar: { left: percent(line.start - first), width: percent(line.end - line.start) } }));
}

// A subtask that waits for others has left no note yet.
function waitingLines(crew, run) {
  const begun = new Set(flatten(crew.subtasks).filter(subtask => subtask.note.status === 'running').map(subtask => subtask.path));
  const waiting = crew.isTeam && run.tasks?.filter(task => task.key && task.status === 'pending' && !begun.has(task.path)) || [];
  return waiting.slice(0, 50).map(task => ({ key: task.path, name: task.key, detail: task.node, status: task.status, calls: [] }));
}

function drawRow(runID) {
  const head = h('summary'), body = h('div.subtask-body');
  let line;
  const paintBody = () => element.open && redraw(body, [line.seq, line.calls.length], () => subtaskFacts(runID, line));
  const element = h('details.subtask', { ontoggle: paintBody }, head, body);
  const paint = next => {
    const { name, detail, depth = 0, status, bar, start, end, tokens, cost } = line = next;
    redraw(head, [detail, status, bar, tokens, duration(end - start)], () => [
      h('span.who', { style: { paddingLeft: `${depth * 14}px` } }, h('strong', name), h('small', detail)),
      h('span.track', bar && h('span.span', { 'data-status': status, style: bar })),
      h('span.spent', bar && h('span', duration(end - start)), h('small', usage(tokens, cost))),
      h('span.state', status && badge(status))]);
    paintBody();
  };
  return { element, paint };
}

function subtaskFacts(runID, { note, calls, path, seq }) {
  if (!note) return callList(calls) || h('small', 'It starts when the subtasks that it needs have finished.');
  const { brief, report = {} } = note, prose = content => content && text(content);
  const file = ({ name, size }) => h('div.call',
    action(name, () => download(runPath(runID, '/file', { task: path, name, from: seq }), name), 'button.link'), h('small', bytes(size)));
  return h('dl.facts',
    fact('Goal', prose(brief.goal)), fact('Constraints', prose(brief.constraints)), fact('Expected', prose(brief.expect)),
    fact('After', note.after?.join(', ')), fact('Routed by', note.routed_by), fact('Attempts', note.attempts > 1 && String(note.attempts)),
    fact('Error', failure(note.error)),
    fact('Report', prose(report.summary)), fact('Output', report.output !== report.summary && prose(report.output)),
    fact('Evidence', report.evidence && plain(report.evidence)), fact('Confidence', report.confidence && `${Math.round(report.confidence * 100)}%`),
    fact('Files', report.files?.map(file)), fact('Calls', callList(calls)));
}
