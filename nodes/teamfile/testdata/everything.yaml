# Every key is used here at least once, and a test keeps it so.
$schema: ../team.schema.json
name: Help Desk
version: 2
renames:
  - {from: payments, to: billing, version: 2}
model: small
max_depth: 2
context: The shop sells tea.

models:
  small:
    name: gpt-4.1-mini
    price: {input: 0.4, output: 1.6}
    base_url: https://gateway.example.com/v1
    api_key: ${GATEWAY_KEY}
    retries: 0
    timeout: 2m
  o3:
    price: {input: 2, output: 8}

orchestration:
  pattern: supervisor
  model: o3
  effort: high
  instructions: Lead.
  max_turns: 7
  max_reply_tokens: 900
  text_only: true
  fallback_model: small
  prompt_size: 30000
  corrections: 0
  timeout: unlimited
  rules:
    - {worker: billing, keywords: [refund], pattern: 'INV-\d+', when: 'request.text.size() > 900', label: money}
  by_example: true
  router_model: small
  assign:
    rules: [{worker: orders}]
  plan:
    - {id: look, worker: orders, goal: "Look into: {request}", constraints: Be brief., expect: A list., max_turns: 3, max_tokens: 500}
    - {worker: billing, after: [look], optional: true}
  review_plan: true
  authority: {retry: false, reassign: false, abort: false, ask_user: false}
  budget: {delegations: 9, tokens: unlimited, cost: 1.5, time: 1h30m, ask_to_raise: true}

agents:
  - name: Billing Agent
    id: billing
    description: Charges and refunds.
    examples: [I was charged twice, where is my invoice, refund my card]
    instructions: Bill.
    tools:
      - {name: refund, approve_when: args.cents < 1}
      - notify
    knowledge: [faqs]
    max_tokens: 20000
    max_history: 50000
    stream: false
    timeout: 90s
    retry: {attempts: 3, backoff: 2s, max_backoff: 30s}
    fallback: orders
    optional: true
    revisions: 0
    escalate: false
    gates:
      - {name: sure, cel: report.confidence >= 0.7, feedback: Be sure.}
      - schema: {type: object, required: [cents]}
      - reviewer: {instructions: Check the tone.}
      - worker: checker
  - name: Orders
    fail_run: true
    examples: [where is my parcel, track my delivery, the box came broken]
    team:
      description: Parcels and returns.
      agents:
        tracker:
          tools: [version, shop.track, files]
  - name: Checker
    standby: true

tools:
  refund:
    description: Refund an order.
    parameters:
      order: {description: The order's number., pattern: '^\d+$'}
      cents: {type: integer, minimum: 0, maximum: 100000}
      reason: {enum: [late, broken], optional: true}
    http:
      method: POST
      url: https://shop.example.com/orders/{order}/refunds
      query: {customer: "{values.customer}"}
      headers:
        Authorization: Bearer ${SHOP_TOKEN}
      body: {cents: "{cents}", reason: "{reason}"}
    approve_when: args.cents > 5000
    at_most_once: true
    max_output: 2000
    timeout: 20s
  notify:
    parameters: {text: What to say.}
    http: {url: "${WEBHOOK}", form: {text: "{text}"}}
    approve: true
  version:
    command: [go, version]
    dir: faqs
    env: {GOFLAGS: -mod=mod}
    stdin: unused
  shop:
    mcp: {url: "https://shop.example.com/mcp"}
  files:
    mcp: {command: [go, tool, files]}

knowledge:
  faqs: {path: faqs, description: Answers on billing., results: 1}
