import { runActions } from './actions.js';
import { Activity } from './activity.js';
import { get, runPath } from './api.js';
import { h, badge, fill, keyed, problem, redraw, tabs } from './dom.js';
import { when } from './format.js';
import { graphCard } from './graphs.js';
import { runLink, runsLink } from './links.js';
import { follow, poll, throttled } from './live.js';
import { questionCard } from './question.js';
import { statePanel } from './state.js';
import { teamPanel } from './team.js';
import { timelinePanel } from './timeline.js';
import { failure } from './value.js';

const panels = new Map([['timeline', timelinePanel], ['team', teamPanel], ['state', statePanel]]);
const mostQuestions = 10;

export async function runView({ route, server, signal }) {
  const { id } = route, activity = new Activity();
  let [run, shape] = await Promise.all([get(runPath(id), signal), get(runPath(id, '/shape'), signal)]);
  const graph = graphCard(id, shape, activity);
  const title = h('div.title'), buttons = h('div.buttons'), notices = h('div.contents'), trouble = h('div.contents');
  const questions = h('div.contents'), tabBar = h('div.contents'), body = h('div.panel');
  let stale = false, asked, panel, panelKey;

  async function paint() {
    try {
      if (stale) {
        stale = false;
        run = await get(runPath(id), signal);
      }
      if (asked !== run.questions?.length) document.dispatchEvent(new Event('asked'));
      asked = run.questions?.length;
      redraw(title, [run.status, run.step, run.updated], () => heading(run));
      redraw(buttons, [run.status, run.active, run.due, !run.questions], () => runActions(() => run, server));
      redraw(notices, [run.status, run.error, run.active, run.due, run.wake, run.questions?.length], () => notice(run));
      keyed(questions, run.questions?.slice(0, mostQuestions) ?? [], question => question.id + question.asked, question => questionCard(id, question, server));
      graph.update(run);
      await paintTab();
      fill(trouble);
    } catch (error) {
      if (error.code !== 'offline' && !signal.aborted) fill(trouble, problem(error.message));
    }
  }

  function paintTab() {
    const { crew } = activity;
    const tab = panels.has(route.tab) ? route.tab : crew.isTeam ? 'team' : 'timeline';
    const names = [(crew.hasAgents || tab === 'team') && ['team', crew.isTeam ? 'Team' : 'Agent'], ['timeline', 'Timeline'], ['state', 'State']];
    redraw(tabBar, [tab, names], () => tabs('Run', names.filter(Boolean).map(([key, name]) => [name, runLink(id, key), key === tab])));
    const key = JSON.stringify([tab, route.params]);
    if (key !== panelKey) {
      panelKey = key;
      panel = panels.get(tab)({ id, activity, server, signal }, route.params);
      fill(body, panel.element);
    }
    return panel.update(run);
  }

  const repaint = throttled(paint, 60);
  const reload = () => { stale = true; repaint(); };
  const onEvent = (event, live) => {
    activity.add(event);
    // The past only fills in the trail, and tokens change nothing that is stored.
    if (live ? event.kind === 'custom' : (event.seq ?? 0) < run.records) repaint();
    else reload();
  };
  // A long run's past takes a while to stream, and would hold up the first paint.
  paint().then(() => follow(id, signal, onEvent));
  // Gaining or losing an owner makes no event, and neither does a stored answer.
  let ticks = 0;
  poll(() => (run.active || run.due || ++ticks % 5 === 0) && reload(), 1000, signal);
  document.addEventListener('changed', reload, { signal });
  return {
    title: id,
    element: h('div.stack', h('div.heading.tight', title, buttons), trouble, notices, questions,
      h('div.split', graph.element, h('section.card.flush', tabBar, body))),
    async navigate(next) {
      const inTabs = tabBar.contains(document.activeElement);
      route = next;
      await paint();
      if (inTabs) tabBar.querySelector('[aria-current]').focus();
      else if (tabBar.parentNode.getBoundingClientRect().top < 0) tabBar.parentNode.scrollIntoView();
    },
  };
}

function heading(run) {
  return [h('div.buttons', h('h1', run.id), badge(run.status)),
    h('p.meta', h('a.quiet', { href: runsLink({ graph: run.graph }) }, run.graph), h('span', `step ${run.step.toLocaleString()}`),
      h('span', 'started ', when(run.created)), h('span', 'updated ', when(run.updated)))];
}

function notice({ status, error, active, due, wake, questions = [] }) {
  const say = (...words) => h('p.notice', { role: 'status' }, words);
  return [
    status === 'failed' && problem(failure(error)),
    due && say('Work is stored for this run. It goes on when a program with its graph picks it up.'),
    status === 'paused' && !due && !active && wake && say('It is due to wake ', when(wake), '.'),
    questions.length > mostQuestions && say(`These are the first ${mostQuestions} of ${questions.length.toLocaleString()} open questions.`),
  ];
}
