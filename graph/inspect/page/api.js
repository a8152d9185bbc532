import { h } from './dom.js';
import { parse } from './json.js';

const tokenKey = `reeve token ${location.pathname}`;

/** Keeps the token for this tab only. No cookie is set, so no other site can use it. */
export const setToken = token => sessionStorage.setItem(tokenKey, token);
export const hasToken = () => Boolean(sessionStorage.getItem(tokenKey));

export function query(params) {
  const text = new URLSearchParams(Object.entries(params).filter(([, value]) => value != null && value !== '')).toString();
  return text && `?${text}`;
}

export function runPath(id, part = '', params = {}) {
  if (['.', '..', '/'].includes(id)) return `runs/-${part}${query({ ...params, id })}`;
  return `runs/${encodeURIComponent(id)}${part}${query(params)}`;
}

/** Returns a successful response, or throws an error with the API's code. */
export async function open(path, options = {}) {
  const headers = { 'Content-Type': 'application/json' };
  if (hasToken()) headers.Authorization = `Bearer ${sessionStorage.getItem(tokenKey)}`;
  const offline = document.getElementById('offline');
  const response = await fetch(`api/${path}`, { ...options, headers }).catch(error => {
    if (error.name === 'AbortError') throw error;
    offline.hidden = false;
    throw Object.assign(new Error('The server cannot be reached.'), { code: 'offline' });
  });
  offline.hidden = true;
  if (response.ok) return response;
  const body = await response.json().catch(() => ({ error: `The server replied ${response.status}.` }));
  throw Object.assign(new Error(body.error), { code: body.code });
}

export async function get(path, signal) {
  return parse(await (await open(path, { signal })).text());
}

export async function send(path, body = {}, method = 'POST') {
  const reply = parse(await (await open(path, { method, body: JSON.stringify(body) })).text());
  document.dispatchEvent(new Event('changed'));
  return reply;
}

/** Saves a response as a file. A plain link could not carry the token. */
export async function download(path, name) {
  const href = URL.createObjectURL(new Blob([await (await open(path)).blob()], { type: 'application/octet-stream' }));
  h('a', { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60e3);
}
