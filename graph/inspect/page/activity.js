// Folds a run's events into what its own record does not hold: the path taken,
// the failed attempts, and its team's work.
import { edgeKey } from './diagram.js';
import { Crew } from './crew.js';

export class Activity {
  /** By graph name, so that a subgraph has a trail of its own. */
  trails = new Map();
  /** The failed attempts that led up to each step, and those since the last. */
  setbacks = new Map();
  pending = [];
  crew = new Crew();

  trail(graph) {
    if (!this.trails.has(graph)) this.trails.set(graph, { visits: new Map(), taken: new Set() });
    return this.trails.get(graph);
  }

  add(event) {
    const { visits, taken } = this.trail(event.graph);
    const visit = node => visits.set(node, (visits.get(node) ?? 0) + 1);
    if (event.kind === 'route' || (event.kind === 'retry' && event.to)) taken.add(edgeKey(event.node, event.to));
    if (event.kind === 'route' && event.to === 'END') visits.set('END', 1);
    const failed = event.kind === 'task' && event.status === 'failed';
    if (failed || (event.kind === 'task' && event.status === 'done') || (event.kind === 'retry' && event.to)) visit(event.node);
    if (failed || event.kind === 'retry') this.pending.push(event);
    if (event.kind === 'step' && !event.path && event.reason === 'step' && this.pending.length) {
      this.setbacks.set(event.step, this.pending.splice(0));
    }
    this.crew.add(event);
  }
}
