import { get, runPath } from './api.js';
import { forkDialog } from './actions.js';
import { action } from './controls.js';
import { h, fact, redraw } from './dom.js';
import { runLink } from './links.js';
import { json } from './value.js';

/** The state's tab: as it stands, or at ?step=. */
export function statePanel({ id, server, signal }, params) {
  const body = h('div.state-body'), bar = h('div.contents');
  let past;

  async function update(run) {
    const shown = params.step ? past ??= await get(runPath(id, `/steps/${encodeURIComponent(params.step)}`), signal) : run;
    const { step } = shown;
    const link = (name, to) => h('a', { href: runLink(id, 'state', { step: to }) }, name);
    redraw(bar, [step, step < run.step], () => h('header.bar', h('h2', `At step ${step.toLocaleString()}`),
      step > 0 && link('Previous', step - 1), step < run.step && [link('Next', step + 1), link('Newest', null)],
      !server.read_only && action('Fork', () => forkDialog(id, step), 'button.link')));
    redraw(body, [step, shown.meters, shown.queued], () => [json(shown.state, 2),
      (shown.meters || shown.queued) && h('dl.facts', fact('Meters', shown.meters && json(shown.meters, 0)), fact('Queued', shown.queued && json(shown.queued)))]);
  }
  return { element: [bar, body], update };
}
