# A supervisor splits a request among the agents below, and merges their reports.
#
#   reeve check team.yaml
#   reeve run team.yaml "Plan a two-day workshop on Go testing"
name: starter

# The model for everyone who names none. Set the vendor's key in the environment:
#   gpt-4.1             OPENAI_API_KEY
#   claude-sonnet-4-5   ANTHROPIC_API_KEY
#   ollama:qwen3        no key
# Without this line it comes from --model or REEVE_MODEL.
# model: gpt-4.1

orchestration:
  pattern: supervisor
  instructions: |
    Have the analyst work out the substance first, then have the writer turn
    that into the answer. Answer simple questions yourself.
  # Uncomment to approve each plan before it runs.
  # review_plan: true
  budget:
    delegations: 10
    tokens: 200000

agents:
  analyst:
    description: Works out facts, options and trade-offs
    instructions: |
      Think the task through and report your findings as a list.
      Say what you are unsure of.
    # tools: [search_notes]
  writer:
    description: Turns findings into clear prose for the reader
    instructions: |
      Write plainly and briefly, and add nothing that the findings do not support.

# A tool is a command, an HTTP call or an MCP server.
# tools:
#   search_notes:
#     description: Finds the lines of notes.txt that hold a word
#     parameters:
#       word: The word to look for
#     command: [grep, -i, --, "{word}", notes.txt]
#     approve: true
