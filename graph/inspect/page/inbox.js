import { runPath, send } from './api.js';
import { action } from './controls.js';
import { h, empty, keyed, redraw } from './dom.js';
import { when } from './format.js';
import { inboxLink, runLink } from './links.js';
import { pagedList } from './pages.js';
import { questionCard } from './question.js';

// A step that fans out can ask thousands of questions; more appear as these are answered.
const questionsPerRun = 20;

export async function inboxView({ route: { params }, server, signal }) {
  const cards = h('div.stack'), none = h('div'), places = new Map();
  const foot = await pagedList({
    path: 'inbox', params, link: inboxLink, signal,
    draw({ runs, before }) {
      const items = runs.flatMap(run => (run.questions?.slice(0, questionsPerRun) ?? [null]).map(question => ({ run, question })));
      // What arrives later goes last, so that no button moves as someone is about to press it.
      for (const item of items) if (!places.has(keyOf(item))) places.set(keyOf(item), places.size);
      keyed(cards, items.toSorted((a, b) => places.get(keyOf(a)) - places.get(keyOf(b))), keyOf,
        ({ run, question }) => question ? questionCard(run.id, question, server, origin(run)) : stoppedCard(run, server));
      redraw(none, [!items.length, !before], ([nothing, last]) => nothing && h('section.card', last
        ? empty('Nothing is waiting for you', 'Questions and paused runs appear here.')
        : empty('None of these runs is waiting for you', 'Older ones may be.')));
    },
  });
  return { title: 'Inbox', element: h('div.column', h('div.heading', h('h1', 'Inbox')), cards, none, foot) };
}

const keyOf = ({ run, question }) => `${run.serial} ${question ? question.id + question.asked : run.step}`;
const origin = run => [h('a', { href: runLink(run.id) }, run.id), h('span', run.graph)];

function stoppedCard(run, server) {
  return h('section.card.question',
    h('header', h('h2', `Paused before ${[...new Set(run.next)].join(', ') || 'the next step'}`), h('p.meta', origin(run), when(run.updated))),
    !server.read_only && h('div.buttons', action('Resume', () => send(runPath(run.id, '/resume')))));
}
