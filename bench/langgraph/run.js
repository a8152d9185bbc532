// Runs one job from ../langgraph.go and prints its time and final states, which the caller checks.
import { setMaxListeners } from "node:events";
import { Annotation, DeltaChannel, END, START, Send, StateGraph } from "@langchain/langgraph";
import { SqliteSaver } from "@langchain/langgraph-checkpoint-sqlite";

const workers = ["a", "b", "c"];

function loopGraph({ steps, message_size: size }, delta) {
  const channels = { n: Annotation(), next: Annotation(), sum: Annotation() };
  if (size > 0) {
    channels.log = delta
      ? () => new DeltaChannel((log, writes) => log.concat(...writes))
      : Annotation({ reducer: (log, added) => log.concat(added), default: () => [] });
  }
  const graph = new StateGraph(Annotation.Root(channels));
  ["supervisor", ...workers].forEach((name, node) =>
    graph.addNode(name, ({ n, sum }) => {
      const change = node === 0 ? { n: n + 1, next: workers[(n >> 1) % workers.length] } : { n: n + 1, sum: sum + node };
      if (size > 0) change.log = [`${String(n).padStart(7, "0")} `.repeat(size / 8)];
      return change;
    }),
  );
  for (const name of workers) graph.addEdge(name, "supervisor");
  return graph
    .addEdge(START, "supervisor")
    .addConditionalEdges("supervisor", ({ n, next }) => (n >= steps ? END : next), [...workers, END]);
}

function fanOutGraph(tasks) {
  const total = Annotation({ reducer: (a, b) => a + b, default: () => 0 });
  return new StateGraph(Annotation.Root({ n: Annotation(), sum: Annotation(), total }))
    .addNode("task", ({ i }) => ({ total: 2 * i }))
    .addNode("join", ({ total }) => ({ sum: total }))
    .addConditionalEdges(START, () => Array.from({ length: tasks }, (_, i) => new Send("task", { i })), ["task"])
    .addEdge("task", "join")
    .addEdge("join", END);
}

function openSaver(storage, path) {
  if (storage === "none") return undefined;
  const saver = SqliteSaver.fromConnString(path);
  saver.setup();
  if (storage === "synced") saver.db.pragma("synchronous=FULL");
  return saver;
}

async function run({ loop, tasks, storage, delta, path }) {
  const checkpointer = openSaver(storage, path);
  const graph = (loop ? loopGraph(loop, delta) : fanOutGraph(tasks)).compile({ checkpointer });
  const configs = Array.from({ length: loop?.runs ?? 1 }, (_, i) => ({
    configurable: { thread_id: `run-${i}` },
    recursionLimit: (loop?.steps ?? 2) + 2,
    // By default the next step starts before the checkpoint is written.
    ...(storage === "synced" && { durability: "sync" }),
  }));
  const invoke = (config) => graph.invoke({ n: 0, sum: 0 }, config);

  let states = [];
  const start = process.hrtime.bigint();
  if (loop?.together) states = await Promise.all(configs.map(invoke));
  else for (const config of configs) states.push(await invoke(config));
  const elapsed = Number(process.hrtime.bigint() - start);

  if (checkpointer) {
    states = await Promise.all(configs.map(async (config) => (await graph.getState(config)).values));
    const level = checkpointer.db.pragma("synchronous", { simple: true });
    if (!checkpointer.db.memory && (level === 2) !== (storage === "synced")) {
      throw new Error(`SQLite ran ${storage} with synchronous=${level}`);
    }
    checkpointer.db.close();
  }
  return { elapsed_ns: elapsed, node: process.versions.node, states };
}

setMaxListeners(0); // every sent task listens for an abort
const job = JSON.parse(process.argv[2]);
// Smaller jobs first, for a second, so that the time is that of compiled code.
const warmUp = {
  ...job,
  path: ":memory:",
  tasks: Math.min(job.tasks, 300),
  loop: job.loop && { ...job.loop, runs: 1, steps: Math.min(job.loop.steps, 301) },
};
for (const end = Date.now() + 1000; Date.now() < end; ) await run(warmUp);
console.log(JSON.stringify(await run(job)));
