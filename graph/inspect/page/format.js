import { h } from './dom.js';

export const count = (n, noun) => `${n.toLocaleString()} ${noun}${n === 1 ? '' : 's'}`;

export const cost = amount => amount.toLocaleString(undefined, { minimumFractionDigits: 2, maximumFractionDigits: 4 });

/** Turns a JSON name such as "max_turns" into a label. */
export function label(name) {
  const words = name.replace(/[_-]+/g, ' ').replace(/\bid\b/, 'ID');
  return words.charAt(0).toUpperCase() + words.slice(1);
}

export function duration(ms) {
  if (ms < 1) return '<1 ms';
  if (ms < 1000) return `${Math.round(ms)} ms`;
  if (ms < 60e3) return `${(ms / 1e3).toFixed(1)} s`;
  if (ms < 3600e3) return `${(ms / 60e3).toFixed(1)} min`;
  return `${(ms / 3600e3).toFixed(1)} h`;
}

export function bytes(n) {
  if (n < 1024) return `${n} B`;
  return n < 1 << 20 ? `${(n / 1024).toFixed(1)} KiB` : `${(n / (1 << 20)).toFixed(1)} MiB`;
}

const relative = new Intl.RelativeTimeFormat('en', { style: 'short' });

function fromNow(iso) {
  const ms = Date.parse(iso) - Date.now();
  for (const [unit, size] of [['day', 86400e3], ['hour', 3600e3], ['minute', 60e3]]) {
    if (Math.abs(ms) >= size) return relative.format(Math.trunc(ms / size), unit);
  }
  return ms > 2000 ? 'within a minute' : 'just now';
}

export const when = iso => h('time', { datetime: iso, title: new Date(iso).toLocaleString() }, fromNow(iso));

/** Keeps the times on the page from going stale. */
export function refreshTimes() {
  for (const time of document.querySelectorAll('time')) time.textContent = fromNow(time.dateTime);
}
