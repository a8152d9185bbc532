import { get, query } from './api.js';
import { pager } from './controls.js';
import { h, problem, redraw } from './dom.js';
import { poll, throttled } from './live.js';

/**
 * Keeps one page of a list of runs up to date through draw, and returns the
 * element for its warnings and its links to other pages.
 */
export async function pagedList({ path, params, link, signal, draw }) {
  const foot = h('div');
  const load = async () => {
    const page = await get(path + query({ ...params, limit: 50 }), signal);
    draw(page);
    redraw(foot, [page.warning, page.before], () => [page.warning && problem(page.warning), pager(
      params.before && ['Newest', link({ ...params, before: null })],
      page.before && ['Older', link({ ...params, before: page.before })])]);
  };
  await load();
  const reload = () => load().catch(error => error.code === 'offline' || redraw(foot, error.message, problem));
  poll(throttled(reload, 200), 3000, signal);
  return foot;
}
