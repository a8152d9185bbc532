# yaml-language-server: $schema=../../nodes/teamfile/team.schema.json
#
#   reeve run examples/research/team.yaml --model gpt-4.1 "Should the bakery replace its van with cargo bikes?"
#
# To ask about your own documents, change the path at the bottom.
name: Research
context: |
  Use only what you find in the documents. Search several times, with different words.
  Follow each claim with its source, as in (costs.md:5-9).
  If the documents say nothing on your part of the question, answer NOTHING FOUND.

orchestration:
  pattern: supervisor
  # No subtask waits for another, so the three run at the same time.
  plan:
    - {worker: evidence, goal: "Find what has been tried or observed that bears on this: {request}"}
    - {worker: figures, goal: "Find the costs and quantities that bear on this: {request}"}
    - {worker: risks, goal: "Find what could go wrong, and the rules that apply: {request}"}
  instructions: |
    Three researchers report to you. Answer the question in a few paragraphs, and keep their citations.
    Where sources disagree, say so, and prefer the newer one. If something is missing, delegate once more.
  budget: {delegations: 6, tokens: 300000, time: 10m}

x-researcher: &researcher
  knowledge: [documents]
  max_turns: 8
  optional: true # The others' findings still make an answer.
  escalate: false
  gates:
    - name: cited
      cel: report.output.matches('[.][A-Za-z]+:[0-9]+|NOTHING FOUND')
      feedback: Follow each claim with its file and lines.

agents:
  evidence:
    <<: *researcher
    description: Finds trials, surveys and first-hand reports.
    instructions: You gather evidence. Say how each finding was obtained, and when.
  figures:
    <<: *researcher
    description: Finds costs and quantities.
    instructions: You gather figures. Keep their units and dates, and show any sum that you work out.
  risks:
    <<: *researcher
    description: Finds risks, limits and rules.
    instructions: You look for reasons against. Put the most serious first.

knowledge:
  documents:
    path: documents
    description: Notes, reports and letters.
