import { get, hasToken, setToken } from './api.js';
import { h, fill, empty, problem } from './dom.js';
import { field, form } from './controls.js';
import { refreshTimes } from './format.js';
import { inboxView } from './inbox.js';
import { currentRoute } from './links.js';
import { poll, throttled } from './live.js';
import { runView } from './run.js';
import { runsView } from './runs.js';
import { startView } from './start.js';

const main = document.getElementById('main');
const views = new Map([['runs', runsView], ['inbox', inboxView], ['start', startView]]);
let server, shown;

// A view takes {route, server, signal} and gives {title, element}. One that also
// gives navigate stays in place while the address names the same run.
async function show() {
  const controller = new AbortController();
  try {
    const route = currentRoute();
    if (route.id && route.id === shown?.id && shown.navigate) return shown.navigate(route);
    shown?.controller.abort();
    shown = { controller };
    document.querySelector('dialog')?.close();
    for (const link of document.querySelectorAll('[data-view]')) link.ariaCurrent = link.dataset.view === route.view ? 'page' : null;
    server ??= await connect();
    const open = route.id ? runView : views.get(route.view) ?? missingView;
    const view = await open({ route, server, signal: controller.signal });
    if (controller.signal.aborted) return;
    shown = { controller, id: route.id, navigate: view.navigate };
    document.title = `${view.title} · Reeve`;
    fill(main, view.element).focus({ preventScroll: true });
    scrollTo(0, 0);
  } catch (error) {
    if (controller.signal.aborted) return;
    controller.abort();
    if (error.code === 'offline') setTimeout(show, 2000);
    fill(main, error.code === 'unauthorized' ? signIn() : empty('This cannot be shown', error.message));
    main.querySelector('input')?.focus();
  }
}

const missingView = () => ({ title: 'Not found', element: empty('There is no such page', 'Pick Runs or Inbox above.') });

async function connect() {
  const described = await get('graphs');
  document.getElementById('read-only').hidden = !described.read_only;
  document.getElementById('start').hidden = described.read_only || !described.graphs.length;
  const recount = throttled(countWaiting, 300);
  poll(recount, 10e3, new AbortController().signal);
  document.addEventListener('asked', recount);
  recount();
  return described;
}

async function countWaiting() {
  const page = await get('inbox?limit=20').catch(() => null);
  const waiting = document.getElementById('waiting');
  waiting.hidden = !page?.runs.length;
  if (page) waiting.textContent = `${page.runs.length}${page.before ? '+' : ''}`;
}

function signIn() {
  const token = h('input', { type: 'password', required: true, autocomplete: 'current-password', pattern: '[ -~]+' });
  return h('section.card.narrow', h('h1', 'This server needs a token'),
    hasToken() && problem('The server refused that token.'),
    form([field('Token', token)], 'Sign in', () => {
      setToken(token.value.trim());
      return show();
    }));
}

function navigate() {
  if (location.hash.startsWith('#token=')) {
    setToken(decodeURIComponent(location.hash.slice('#token='.length)));
    history.replaceState(null, '', '#/runs');
  }
  show();
}

addEventListener('hashchange', navigate);
setInterval(refreshTimes, 20e3);
navigate();
