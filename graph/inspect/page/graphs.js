import { download, runPath } from './api.js';
import { action } from './controls.js';
import { diagram } from './diagram.js';
import { h, folded } from './dom.js';
import { byUrgency } from './timeline.js';

function subgraphs(shape, found = new Map()) {
  for (const called of shape.nodes.flatMap(node => node.calls ?? [])) {
    if (!found.has(called.name)) subgraphs(called, found.set(called.name, called));
  }
  return found;
}

/** A run's graph, and below it those that it calls, marked with the path taken. */
export function graphCard(id, shape, activity) {
  const drawn = new Map([[shape.name, diagram(shape)]]);
  let run;
  const mark = () => {
    const tasks = (run.status !== 'cancelled' && run.tasks || []).filter(task => task.status !== 'done').toSorted(byUrgency).toReversed();
    for (const [name, picture] of drawn) {
      const own = tasks.filter(task => isTop(task) === (name === shape.name));
      picture.mark(activity.trail(name), new Map(own.map(task => [task.node, task.status])));
    }
  };
  const called = [...subgraphs(shape)].filter(([name]) => name !== shape.name).map(([name, inner]) => folded(`Subgraph ${name}`, () => {
    drawn.set(name, diagram(inner));
    mark();
    return drawn.get(name).element;
  }));
  const save = (name, part, extension) => action(name, () => download(runPath(id, part), `${id}.${extension}`), 'button.link');
  return {
    element: h('section.card.flush.graphs', h('header.bar', h('h2', 'Graph'), save('Download DOT', '/dot', 'dot'), save('Mermaid', '/mermaid', 'mmd')),
      drawn.get(shape.name).element, called),
    update(latest) { run = latest; mark(); },
  };
}

// Names and keys may hold a slash, so it does not by itself mean a nested task.
const isTop = ({ path, node, key }) => path === node || (key ? path === `${node}[${key}]` : path.startsWith(node) && /^\[\d+\]$/.test(path.slice(node.length)));
