// Shows the model calls, tool calls and verdicts that tasks note.
import { h, fact, folded, some } from './dom.js';
import { cost, count } from './format.js';
import { failure, json, text } from './value.js';

export const usage = (tokens, money) => [tokens > 0 && count(tokens, 'token'), money > 0 && `cost ${cost(money)}`].filter(Boolean).join(' · ');

const kinds = {
  model: call => h('div.call', h('span.chip', 'model'), h('span', call.model || call.agent),
    h('small', call.estimated && 'about ', usage(call.input_tokens + call.output_tokens, call.cost)), failure(call.error)),
  tool: call => folded(
    h('span.call', h('span.chip', 'tool'), h('code', call.name), call.error && h('small.bad', 'failed')),
    () => h('dl.facts', fact('Arguments', call.arguments && json(call.arguments)), fact('Result', call.output && text(call.output)), fact('Error', failure(call.error)))),
  gate: call => h('div.call', h('span.chip', 'gate'), h('span', call.name),
    call.passed ? h('small', 'passed') : failure(`sent back: ${call.feedback}`)),
};

export const callList = calls => calls.length > 0 && h('div.calls', some(calls, call => kinds[call.kind](call), 12));
