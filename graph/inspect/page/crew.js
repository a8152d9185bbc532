// Folds the notes that agents and teams leave (see package internal/notes).

const ledger = () => ({ tokens: 0, cost: 0, calls: [] });
const longestStream = 600;

export class Crew {
  /** Each has its latest delegation note, its calls, and its nested subtasks. */
  subtasks = [];
  /** The calls made outside any subtask: by the supervisor, or a lone agent. */
  lead = ledger();
  total = ledger();
  budget;
  outcome;
  /** The tokens that are coming in, by task. */
  streams = new Map();
  #latest = new Map();
  #settled = new Map();
  #pauses = [];

  get isTeam() { return this.subtasks.length > 0 || Boolean(this.budget); }
  get hasAgents() { return this.isTeam || this.lead.calls.length > 0 || this.streams.size > 0; }

  add(event) {
    const time = Date.parse(event.time);
    if (event.kind === 'custom' && event.name === 'token') this.#stream(event, time);
    else if (event.kind === 'note' && event.data) this.#note(event, time);
    else if (event.kind === 'run') this.#clock(event, time);
    else if (event.kind === 'step' && event.reason === 'turn') this.outcome = this.budget = undefined;
  }

  /** Places a time on a clock that stands still while the run does, so a day's wait does not flatten the bars. */
  working(time) {
    return this.#pauses.reduce((t, { from, to = Infinity }) => t - Math.max(0, Math.min(time, to) - from), time);
  }

  /** Gives the budget as it stands now, since the supervisor notes it only between steps. */
  standing() {
    if (!this.budget || this.outcome) return this.budget;
    const { seconds, time } = this.budget;
    const since = Math.max(0, this.working(Date.now()) - this.working(time)) / 1000;
    return { ...this.budget, seconds: { ...seconds, used: seconds?.used + since } };
  }

  #clock(event, time) {
    const last = this.#pauses.at(-1), stopped = last && last.to === undefined;
    const stops = event.status !== 'running' || Boolean(event.reason);
    if (stops && !stopped) this.#pauses.push({ from: time });
    if (!stops && stopped) last.to = time;
  }

  /** Finds the innermost running subtask that a task is part of. */
  #owner(path) {
    for (let end = path.length; end > 0; end = path.lastIndexOf('/', end - 1)) {
      const subtask = this.#latest.get(path.slice(0, end));
      if (subtask?.note.status === 'running') return subtask;
    }
  }

  #note({ name, path = '', data, seq }, time) {
    const owner = this.#owner(path);
    if (name === 'delegation' && data.brief) {
      let subtask = owner;
      if (owner?.path !== path || owner.note.id !== data.id) {
        subtask = { ...ledger(), path, key: seq, parent: owner, depth: owner ? owner.depth + 1 : 0, children: [], began: time };
        this.#latest.set(path, subtask);
        (owner?.children ?? this.subtasks).push(subtask);
      }
      Object.assign(subtask, { note: data, seq });
    } else if (['budget', 'outcome'].includes(name) && !owner) {
      this[name] = { ...data, time };
    } else if (['model', 'tool', 'gate'].includes(name)) {
      (owner ?? this.lead).calls.push({ ...data, kind: name });
    }
    if (name === 'model') this.#charge(owner, data, path, time);
  }

  #charge(owner, call, path, time) {
    const tokens = (call.input_tokens ?? 0) + (call.output_tokens ?? 0);
    const payers = owner ? [this.total] : [this.total, this.lead];
    for (; owner; owner = owner.parent) payers.push(owner);
    for (const payer of payers) {
      payer.tokens += tokens;
      payer.cost += call.cost ?? 0;
    }
    if (this.budget?.tokens) this.budget.tokens.used += tokens;
    if (this.budget?.cost) this.budget.cost.used += call.cost ?? 0;
    // Tokens and notes travel apart, so only their times tell which call a token was part of.
    this.#settled.set(path, time);
    const rest = this.streams.get(path)?.filter(token => token.time > time);
    if (rest?.length) this.streams.set(path, rest);
    else this.streams.delete(path);
  }

  #stream({ path, data }, time) {
    if (time <= this.#settled.get(path)) return;
    if (!this.streams.has(path)) this.streams.set(path, []);
    if (this.streams.get(path).push({ ...data, time }) > longestStream) this.streams.get(path).shift();
  }
}
