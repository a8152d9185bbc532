// Every view has an address after the "#", so the page works under any prefix.
import { query } from './api.js';

export const runsLink = (params = {}) => `#/runs${query(params)}`;
export const inboxLink = (params = {}) => `#/inbox${query(params)}`;
export const startLink = (params = {}) => `#/start${query(params)}`;
export const runLink = (id, tab = '', params = {}) => `#/runs/${encodeURIComponent(id)}${tab && `/${tab}`}${query(params)}`;

export function currentRoute() {
  const [path, ...search] = location.hash.slice(2).split('?');
  const [view, id, tab] = path.split('/').map(decodeURIComponent);
  return { view: view || 'runs', id, tab, params: Object.fromEntries(new URLSearchParams(search.join('?'))) };
}
