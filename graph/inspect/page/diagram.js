// Draws a graph's shape once, and then marks a run's trail on it.
import { Graph, layout } from './dagre/dagre.esm.js';
import { h, svg, empty } from './dom.js';

// Beyond this the layout would hold the page up for seconds.
const mostEdges = 600;
const loopWidth = 28;
const ruler = document.createElement('canvas').getContext('2d');
let arrows = 0;

const cut = (text, most) => text.length > most ? `${text.slice(0, most - 1)}…` : text;

function width(text, size) {
  ruler.font = `500 ${size}px ${getComputedStyle(document.body).fontFamily}`;
  return ruler.measureText(text).width;
}

export const edgeKey = (from, to) => JSON.stringify([from, to]);

// Events say which two nodes an edge joined, so edges between the same two are drawn as one.
function links(shape) {
  const all = (shape.edges ?? []).flatMap(edge => edge.from.map(from => ({ ...edge, from })));
  return [...Map.groupBy(all, edge => edgeKey(edge.from, edge.to))].map(([key, same]) => ({
    ...same[0], key,
    label: same.map(edge => edge.label || { join: 'join', error: 'on error', fallback: 'fallback' }[edge.kind]).filter(Boolean).join(' | '),
  }));
}

function arrange(shape, edges) {
  const nodes = [...shape.nodes, { name: 'END', end: true }];
  const index = new Map(nodes.map((node, i) => [node.name, `n${i}`]));
  const graph = new Graph().setGraph({ nodesep: 24, ranksep: 44, edgesep: 14, marginx: 16, marginy: 16 });
  graph.setNode('start', { width: 10, height: 10 });
  graph.setEdge('start', index.get(shape.entry), { link: { key: 'start' } });
  // The entry goes first, so that the edges which close a loop are the ones that point up.
  for (const node of nodes.toSorted((a, b) => (b.name === shape.entry) - (a.name === shape.entry))) {
    const text = cut(node.name, 28);
    graph.setNode(index.get(node.name), { node, text, width: width(text, 13) + 36, height: node.end ? 28 : 36 });
  }
  for (const link of edges) {
    const text = cut(link.label, 22);
    const size = { width: width(text, 11) + 6 + (link.from === link.to ? loopWidth : 0), height: 14 };
    graph.setEdge(index.get(link.from), index.get(link.to), { link, text, labelpos: 'c', ...size });
  }
  layout(graph);
  return graph;
}

// A Catmull-Rom spline, which passes through the points where the labels sit.
function curve(points) {
  const at = i => points[Math.max(0, Math.min(i, points.length - 1))];
  const handle = (i, side) => ['x', 'y'].map(axis => at(i)[axis] + side * (at(i + 1)[axis] - at(i - 1)[axis]) / 6);
  return points.map((p, i) => i ? `C${handle(i - 1, 1)} ${handle(i, -1)} ${p.x},${p.y}` : `M${p.x},${p.y}`).join(' ');
}

// The layout leaves room for an edge from a node to itself, but does not join it to the node.
function loop(box, edge) {
  const side = box.x + box.width / 2, reach = side + loopWidth + 4;
  const path = `M${side},${box.y - 8} C${reach},${box.y - 22} ${reach},${box.y + 22} ${side},${box.y + 8}`;
  return { ...edge, path, x: side + (edge.width + loopWidth) / 2, y: box.y };
}

function drawEdge(graph, ends) {
  const edge = graph.edge(ends);
  const { link, text, x, y, path = curve(edge.points) } = ends.v === ends.w ? loop(graph.node(ends.v), edge) : edge;
  const line = svg('path', { d: path });
  const element = svg('g.edge', { 'data-kind': link.kind }, link.label && svg('title', link.label), line, text && svg('text', { x, y }, text));
  return { link, line, element };
}

function drawNode({ node, text, x, y, width, height }) {
  const box = shift => svg('rect', { x: x - width / 2 + shift, y: y - height / 2 + shift, width, height, rx: node.end ? 14 : 8 });
  const visits = svg('text', { x: x + width / 2 - 3, y: y - height / 2 });
  const pill = svg('rect', { y: y - height / 2 - 8, height: 16, rx: 8 });
  const traits = [node.sent && 'runs once for each task sent to it', node.calls && 'calls a subgraph',
    node.pause_before && 'pauses before', node.pause_after && 'pauses after'].filter(Boolean);
  const title = svg('title');
  const element = svg('g.node', { 'data-node': node.name }, title, node.sent && box(4), box(0), svg('text', { x, y }, text), svg('g.visits', pill, visits));
  const mark = (status, times) => {
    element.dataset.status = status ?? (times ? 'visited' : '');
    title.textContent = [node.name, status, times > 0 && `ran ${times}×`, ...traits].filter(Boolean).join(', ');
    visits.textContent = times > 1 ? times.toLocaleString() : '';
    const size = times > 1 ? Math.max(16, 8 + 6.5 * visits.textContent.length) : 0;
    pill.setAttribute('width', size);
    pill.setAttribute('x', x + width / 2 - 3 - size / 2);
  };
  return { name: node.name, element, mark };
}

/** Returns {element, mark}. mark takes the trail and each current node's status. */
export function diagram(shape) {
  const edges = links(shape);
  if (edges.length > mostEdges) return { element: empty('This graph is too large to draw here', 'Download it as DOT.'), mark() {} };
  const graph = arrange(shape, edges);
  const [plain, taken] = [`arrow${arrows++}`, `arrow${arrows++}`];
  const arrow = (id, selector) => svg(selector, { id, viewBox: '0 0 8 8', refX: 7, refY: 4, markerWidth: 8, markerHeight: 8, markerUnits: 'userSpaceOnUse', orient: 'auto' },
    svg('path', { d: 'M0,0 L8,4 L0,8 Z' }));
  const lines = graph.edges().map(edge => drawEdge(graph, edge));
  const boxes = graph.nodes().map(id => graph.node(id)).filter(box => box.node).map(drawNode);
  // The layout's own size leaves out edges that pass around the outside.
  const bends = graph.edges().filter(({ v, w }) => v !== w).flatMap(edge => graph.edge(edge).points).map(point => point.x);
  const left = Math.min(0, ...bends.map(x => x - 12)), width = Math.max(graph.graph().width, ...bends.map(x => x + 12)) - left;
  const { height } = graph.graph(), start = graph.node('start');
  const picture = svg('svg', { viewBox: `${left} 0 ${width} ${height}`, width, role: 'img', 'aria-label': `The graph ${shape.name}`, style: { minWidth: `${width * 0.6}px` } },
    svg('defs', arrow(plain, 'marker'), arrow(taken, 'marker.taken')), svg('circle', { cx: start.x, cy: start.y, r: 5 }),
    lines.map(line => line.element), boxes.map(box => box.element));
  const mark = (trail, current) => {
    picture.classList.toggle('marked', Boolean(trail));
    for (const { link, line, element } of lines) {
      const followed = Boolean(trail) && (link.key === 'start' || trail.taken.has(link.key));
      element.classList.toggle('taken', followed);
      line.setAttribute('marker-end', `url(#${followed ? taken : plain})`);
    }
    for (const box of boxes) box.mark(current?.get(box.name), trail?.visits.get(box.name) ?? 0);
  };
  mark();
  return { element: h('div.diagram', { tabindex: 0, role: 'group', 'aria-label': 'Graph' }, picture), mark };
}
