version: 1
renames:
  - {from: a, to: biling, version: 1}
  - {from: b, to: billing, version: 2}
budget: {tokens: 5}
models:
  gpt-4o: {api_key: sk-pasted-by-mistake}
orchestration:
  pattern: swarm
  modle: gpt-4o
  timeout: 30
  rules:
    - {worker: biling, pattern: "(", when: request.txt == "a"}
    - {worker: billing, keywords: refund}
  plan:
    - {worker: billing, after: [later]}
    - {worker: billing}
  budget: {cost: 0, tokens: "1,000"}
agents:
  billing:
    descripton: Charges
    model: gpt-4o
    effort: high
    tools: [lookp, lookup, lookup, process_refund.x]
    knowledge: [manual]
    fallback: nobody
    optional: maybe
    gates:
      - {cel: report.confidense > 0.5}
      - {cel: "true", worker: inner}
      - schema: {type: 5}
  inner:
    tools: [lookup]
    team:
      orchestration: {model: none, instructions: Lead.}
      agents:
        - name: 客服
          model: llama3
        - name: Supervisor
        - name: A b
        - name: a-b
        - nmae: Clerk
  bad name: {description: Charges, refunds and invoices}
tools:
  lookup:
    parameters:
      order: The order.
      level: {type: integer, enum: [1, high], pattern: x}
      note: {optional: true}
    command: [sh, -c, "echo {order}", "{ordr}", "-{order}", --note, "{note}", {level}]
    approve_when: args.ordre == "1"
  line:
    command: go version
  split:
    command: [go version]
  fetch:
    parameters: {host: The host., cents: The amount.}
    http:
      method: GET
      url: https://{host}/x
      body: {cents: {cents}}
    approve_when: args.cents >
  nothing: {description: Nothing.}
  server:
    mcp: {url: localhost}
knowledge:
  faqs: missing-folder
