// Keeps views up to date.
import { open, runPath } from './api.js';
import { parse } from './json.js';

const sleep = ms => new Promise(resolve => setTimeout(resolve, ms));

/**
 * Returns a function that asks for work to be done. Calls made meanwhile become
 * one more round, after a rest that grows with the work's cost, so a fast run
 * cannot swamp the server or the page.
 */
export function throttled(work, rest) {
  let busy = false, wanted = false;
  return async () => {
    wanted = true;
    if (busy) return;
    busy = true;
    try {
      while (wanted) {
        wanted = false;
        const began = performance.now();
        await work();
        await sleep(rest + performance.now() - began);
      }
    } finally {
      busy = false;
    }
  };
}

/** Calls refresh every so often while the page is seen, and after each change made from it. */
export function poll(refresh, every, signal) {
  const ifSeen = () => document.hidden || refresh();
  const timer = setInterval(ifSeen, every);
  signal.addEventListener('abort', () => clearInterval(timer));
  for (const type of ['changed', 'visibilitychange']) document.addEventListener(type, ifSeen, { signal });
}

async function* frames(body) {
  const reader = body.pipeThrough(new TextDecoderStream()).getReader();
  for (let rest = '', chunk; !(chunk = await reader.read()).done;) {
    const whole = (rest + chunk.value).split('\n\n');
    rest = whole.pop();
    yield whole.map(frame => Object.fromEntries(frame.split('\n').map(line => {
      const colon = line.indexOf(':');
      return [line.slice(0, colon), line.slice(colon + 2)];
    })));
  }
}

/**
 * Hands over a run's events from its start, and picks up after a dropped
 * connection. EventSource could not carry the token. A hidden tab lets go of its
 * connection, because a browser allows a server only six.
 */
export async function follow(id, signal, onEvent) {
  let from = '0', connection;
  document.addEventListener('visibilitychange', () => document.hidden && connection?.abort(), { signal });
  for (; !signal.aborted; await sleep(1000)) {
    if (document.hidden) continue;
    connection = new AbortController();
    try {
      const response = await open(runPath(id, '/events', { from }), { signal: AbortSignal.any([signal, connection.signal]) });
      for await (const batch of frames(response.body)) {
        for (const frame of batch) {
          from = frame.id ?? from;
          if (frame.id || frame.event === 'live') onEvent(parse(frame.data), !frame.id);
        }
      }
    } catch {
      // The view's own requests show what is wrong.
    }
  }
}
