openapi: 3.0.3
info:
  title: Reeve inspector
  version: "1"
  description: |
    See and steer runs. Paths are below the prefix that the handler is mounted under.

    A request that starts work stores it and replies at once; the run outlives the request. Follow its events, or add
    `wait=true`. Unknown fields in a body are refused. Responses may gain fields.
security:
  - {}
  - token: []
paths:
  /api/openapi.yaml:
    get:
      operationId: getOpenAPI
      summary: This file
      responses:
        "200": {$ref: "#/components/responses/Text"}
        default: {$ref: "#/components/responses/Error"}
  /api/graphs:
    get:
      operationId: listGraphs
      summary: The graphs that this server can run, and its mode
      responses:
        "200":
          description: The server
          content: {application/json: {schema: {$ref: "#/components/schemas/Server"}}}
        default: {$ref: "#/components/responses/Error"}
  /api/graphs/{graph}/dot:
    get:
      operationId: getGraphDOT
      summary: A graph for Graphviz
      parameters: [$ref: "#/components/parameters/graphName"]
      responses:
        "200": {$ref: "#/components/responses/Text"}
        default: {$ref: "#/components/responses/Error"}
  /api/graphs/{graph}/mermaid:
    get:
      operationId: getGraphMermaid
      summary: A graph as a Mermaid flowchart
      parameters: [$ref: "#/components/parameters/graphName"]
      responses:
        "200": {$ref: "#/components/responses/Text"}
        default: {$ref: "#/components/responses/Error"}
  /api/inbox:
    get:
      operationId: listInbox
      summary: The runs that wait for a person, newest first
      description: |
        Those with an open question, and those that are paused with no wake-up time. One request looks at up to 500
        unfinished runs, so a page may be short or empty and still have a `before`.
      parameters:
        - $ref: "#/components/parameters/graph"
        - $ref: "#/components/parameters/before"
        - $ref: "#/components/parameters/limit"
      responses:
        "200": {$ref: "#/components/responses/Page"}
        default: {$ref: "#/components/responses/Error"}
  /api/runs:
    get:
      operationId: listRuns
      summary: Runs, newest first
      parameters:
        - $ref: "#/components/parameters/graph"
        - {name: status, in: query, allowEmptyValue: true, schema: {$ref: "#/components/schemas/Status"}}
        - $ref: "#/components/parameters/before"
        - $ref: "#/components/parameters/limit"
      responses:
        "200": {$ref: "#/components/responses/Page"}
        default: {$ref: "#/components/responses/Error"}
    post:
      operationId: start
      summary: Start a run
      parameters: [$ref: "#/components/parameters/wait"]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [graph]
              additionalProperties: false
              properties:
                graph: {type: string}
                id: {type: string, description: The server picks one if this is missing or empty.}
                state: {type: object, description: Fields that are missing have their zero value.}
      responses:
        "201": {$ref: "#/components/responses/Run"}
        default: {$ref: "#/components/responses/Error"}
  /api/runs/{id}:
    parameters: [$ref: "#/components/parameters/id", $ref: "#/components/parameters/wait"]
    get:
      operationId: getRun
      summary: A run as it stands
      responses:
        "200": {$ref: "#/components/responses/Run"}
        default: {$ref: "#/components/responses/Error"}
    delete:
      operationId: delete
      summary: Remove a run that is not live, with its history, for good
      responses:
        "200":
          description: It is gone
          content: {application/json: {schema: {type: object}}}
        default: {$ref: "#/components/responses/Error"}
  /api/runs/{id}/steps/{step}:
    parameters:
      - $ref: "#/components/parameters/id"
      - {name: step, in: path, required: true, schema: {type: integer, minimum: 0}}
    get:
      operationId: getStep
      summary: A run, with its state, as it was at a step
      responses:
        "200": {$ref: "#/components/responses/Run"}
        default: {$ref: "#/components/responses/Error"}
  /api/runs/{id}/history:
    parameters: [$ref: "#/components/parameters/id"]
    get:
      operationId: getHistory
      summary: What each step ran, changed and decided, oldest first
      description: A page ends early once it holds 8 MiB.
      parameters:
        - {name: from, in: query, description: The first step., schema: {type: integer, minimum: 0, default: 0}}
        - {name: limit, in: query, schema: {type: integer, minimum: 1, maximum: 10000, default: 10000}}
      responses:
        "200":
          description: A page of history
          content:
            application/json:
              schema:
                type: object
                required: [checkpoints]
                properties:
                  checkpoints: {type: array, items: {$ref: "#/components/schemas/Checkpoint"}}
                  from: {type: integer, description: Where the next page starts. Missing on the last.}
        default: {$ref: "#/components/responses/Error"}
  /api/runs/{id}/shape:
    parameters: [$ref: "#/components/parameters/id"]
    get:
      operationId: getShape
      summary: The nodes and edges that were stored with a run
      responses:
        "200":
          description: The shape
          content: {application/json: {schema: {$ref: "#/components/schemas/Shape"}}}
        default: {$ref: "#/components/responses/Error"}
  /api/runs/{id}/dot:
    parameters: [$ref: "#/components/parameters/id"]
    get:
      operationId: getDOT
      summary: A run's graph with the path taken, for Graphviz
      responses:
        "200": {$ref: "#/components/responses/Text"}
        default: {$ref: "#/components/responses/Error"}
  /api/runs/{id}/mermaid:
    parameters: [$ref: "#/components/parameters/id"]
    get:
      operationId: getMermaid
      summary: A run's graph with the path taken, as a Mermaid flowchart
      responses:
        "200": {$ref: "#/components/responses/Text"}
        default: {$ref: "#/components/responses/Error"}
  /api/runs/{id}/file:
    parameters: [$ref: "#/components/parameters/id"]
    get:
      operationId: getFile
      summary: A file of a worker's report
      parameters:
        - {name: task, in: query, required: true, description: The path of the task., schema: {type: string}}
        - {name: name, in: query, required: true, schema: {type: string}}
        - name: from
          in: query
          description: The record to search from, since a later step may have a task with the same path.
          schema: {type: integer, minimum: 0, default: 0}
      responses:
        "200":
          description: The file, always as an attachment
          content: {application/octet-stream: {schema: {type: string, format: binary}}}
        default: {$ref: "#/components/responses/Error"}
  /api/runs/{id}/events:
    parameters: [$ref: "#/components/parameters/id"]
    get:
      operationId: getEvents
      summary: A run's events, as server-sent events
      description: |
        | SSE event | Data | Meaning |
        |---|---|---|
        | unnamed | Event | A recorded event, with an `id` to pick up from. None is lost or repeated. |
        | `live` | Event | A custom event, such as tokens, or a task that starts. Never sent again. |
        | `end` | `{}` | The last message when `follow` is false. |
        | `failure` | Error | The last message when the run cannot be read. |
      parameters:
        - {name: Last-Event-ID, in: header, description: Overrides `from`., schema: {type: string}}
        - name: from
          in: query
          description: The `id` of the last event received, or the record to start at, such as a run's `records`.
          schema: {type: string, default: "0"}
        - {name: follow, in: query, description: Wait for more events., schema: {type: boolean, default: true}}
      responses:
        "200":
          description: The stream
          content: {text/event-stream: {schema: {type: string}}}
        default: {$ref: "#/components/responses/Error"}
  /api/runs/{id}/continue:
    parameters: [$ref: "#/components/parameters/id", $ref: "#/components/parameters/wait"]
    post:
      operationId: continue
      summary: Edit a done run's state and start its next turn
      requestBody: {$ref: "#/components/requestBodies/Edit"}
      responses:
        "200": {$ref: "#/components/responses/Run"}
        default: {$ref: "#/components/responses/Error"}
  /api/runs/{id}/messages:
    parameters: [$ref: "#/components/parameters/id", $ref: "#/components/parameters/wait"]
    post:
      operationId: queue
      summary: Queue a message for a run's next turn, which starts as soon as the run is done
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [input, value]
              additionalProperties: false
              properties:
                graph: {type: string, description: Creates the run if its ID is new.}
                input: {type: string, description: One of the graph's `inputs`.}
                value: {$ref: "#/components/schemas/JSON"}
      responses:
        "200": {$ref: "#/components/responses/Run"}
        default: {$ref: "#/components/responses/Error"}
  /api/runs/{id}/answers:
    parameters: [$ref: "#/components/parameters/id", $ref: "#/components/parameters/wait"]
    post:
      operationId: answer
      summary: Answer questions, all of them or none, and go on
      description: A server that lacks the run's graph stores the answers for its owner, and the run is `due`.
      requestBody: {$ref: "#/components/requestBodies/Answers"}
      responses:
        "200": {$ref: "#/components/responses/Run"}
        default: {$ref: "#/components/responses/Error"}
  /api/runs/{id}/resume:
    parameters: [$ref: "#/components/parameters/id", $ref: "#/components/parameters/wait"]
    post:
      operationId: resume
      summary: Go on with a paused, failed or interrupted run, taking any answers first
      requestBody: {$ref: "#/components/requestBodies/Answers"}
      responses:
        "200": {$ref: "#/components/responses/Run"}
        default: {$ref: "#/components/responses/Error"}
  /api/runs/{id}/pause:
    parameters: [$ref: "#/components/parameters/id", $ref: "#/components/parameters/wait"]
    post:
      operationId: pause
      summary: Stop a live run after its current step
      responses:
        "200": {$ref: "#/components/responses/Run"}
        default: {$ref: "#/components/responses/Error"}
  /api/runs/{id}/cancel:
    parameters: [$ref: "#/components/parameters/id", $ref: "#/components/parameters/wait"]
    post:
      operationId: cancel
      summary: End a run for good
      responses:
        "200": {$ref: "#/components/responses/Run"}
        default: {$ref: "#/components/responses/Error"}
  /api/runs/{id}/fork:
    parameters: [$ref: "#/components/parameters/id"]
    post:
      operationId: fork
      summary: Copy a run up to a step, and run nothing
      requestBody:
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              properties:
                id: {type: string, description: The new run's ID. The server picks one if this is missing or empty.}
                step: {type: integer, minimum: 0, description: The default is the newest.}
      responses:
        "201": {$ref: "#/components/responses/Run"}
        default: {$ref: "#/components/responses/Error"}
  /api/runs/{id}/state:
    parameters: [$ref: "#/components/parameters/id"]
    put:
      operationId: update
      summary: Edit the state of a run at rest, and run nothing
      requestBody: {$ref: "#/components/requestBodies/Edit"}
      responses:
        "200": {$ref: "#/components/responses/Run"}
        default: {$ref: "#/components/responses/Error"}
  /api/export:
    get:
      operationId: export
      summary: Runs with their whole histories, as the JSON Lines that `reeve import` reads
      description: |
        A complete export has a line `{"end": {"runs": N}}`. If runs were left out, or the export broke off, the last line
        is an Error that says so.
      parameters:
        - {name: id, in: query, description: The default is every run., schema: {$ref: "#/components/schemas/Names"}}
      responses:
        "200":
          description: The export
          content: {application/jsonl: {schema: {type: string}}}
        default: {$ref: "#/components/responses/Error"}
  /api/prune:
    post:
      operationId: prune
      summary: Delete the finished runs that meet every condition, or cut their histories
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              description: Give at least one of `statuses`, `older_than` and `keep`.
              additionalProperties: false
              properties:
                graph: {type: string}
                statuses:
                  type: array
                  description: The default is done and cancelled.
                  items: {type: string, enum: [done, cancelled, failed]}
                older_than: {type: string, example: 720h}
                keep: {type: integer, minimum: 0, description: Keep each run with this many of its newest checkpoints.}
                dry_run: {type: boolean}
      responses:
        "200":
          description: What was done. After a `problem` with the code `timeout`, ask again for the rest.
          content:
            application/json:
              schema:
                type: object
                required: [pruned]
                properties:
                  problem: {$ref: "#/components/schemas/Error"}
                  pruned:
                    type: array
                    items:
                      type: object
                      properties:
                        id: {type: string}
                        graph: {type: string}
                        status: {$ref: "#/components/schemas/Status"}
                        deleted: {type: boolean, description: The whole run is gone.}
                        records: {type: integer, description: How many were removed.}
        default: {$ref: "#/components/responses/Error"}
components:
  securitySchemes:
    token: {type: http, scheme: bearer, description: Required if the server has a token.}
  parameters:
    id:
      name: id
      in: path
      required: true
      description: Percent-encoded. For the IDs `.`, `..` and `/`, which cannot be in a path, use `-` and add `?id=`.
      schema: {type: string}
    graphName: {name: graph, in: path, required: true, schema: {type: string}}
    graph: {name: graph, in: query, allowEmptyValue: true, schema: {type: string}}
    before: {name: before, in: query, description: From the page before., schema: {type: integer, minimum: 0}}
    limit: {name: limit, in: query, schema: {type: integer, minimum: 1, maximum: 1000, default: 100}}
    wait:
      name: wait
      in: query
      description: Reply once the run is no longer `active`, or after 25 seconds.
      schema: {type: boolean, default: false}
  requestBodies:
    Edit:
      content:
        application/json:
          schema:
            type: object
            additionalProperties: false
            properties:
              state: {type: object, description: Replaces the whole state.}
              patch: {type: object, description: A JSON merge patch (RFC 7386) in place of `state`.}
              step: {type: integer, description: Refuse the edit as `stale` unless the run is still at this step.}
    Answers:
      content:
        application/json:
          schema:
            type: object
            additionalProperties: false
            properties:
              answers:
                type: array
                items:
                  type: object
                  required: [id, value]
                  additionalProperties: false
                  properties:
                    id: {type: string, description: The question's ID.}
                    value: {$ref: "#/components/schemas/JSON"}
                    by: {type: string, description: Who answered. The host program's own authorisation overrides it.}
  responses:
    Text:
      description: The text
      content: {text/plain: {schema: {type: string}}}
    Run:
      description: The run
      content: {application/json: {schema: {$ref: "#/components/schemas/Run"}}}
    Page:
      description: A page of runs
      content:
        application/json:
          schema:
            type: object
            required: [runs]
            properties:
              runs: {type: array, items: {$ref: "#/components/schemas/Summary"}}
              before: {type: integer, description: Pass it on for the next page. Missing on the last.}
              warning: {type: string, description: Why some runs could not be read.}
    Error:
      description: Why the request failed
      content: {application/json: {schema: {$ref: "#/components/schemas/Error"}}}
  schemas:
    JSON: {nullable: true, description: Any JSON value.}
    Time: {type: string, format: date-time}
    Names: {type: array, items: {type: string}}
    Status: {type: string, enum: [running, paused, done, failed, cancelled]}
    Error:
      type: object
      required: [error, code]
      properties:
        error: {type: string}
        code:
          type: string
          enum: [bad_request, bad_input, bad_answer, unauthorized, forbidden, read_only, not_found, no_graph, no_file,
            no_endpoint, bad_method, exists, busy, not_done, done, cancelled, conflict, incompatible, stale, too_large, limit,
            damaged, newer_format, internal, timeout, closed]
    Server:
      type: object
      required: [graphs, read_only, background]
      properties:
        read_only: {type: boolean}
        background: {type: boolean, description: The server only stores work for background owners.}
        graphs:
          type: array
          items:
            type: object
            required: [name, shape, schema]
            properties:
              name: {type: string}
              shape: {$ref: "#/components/schemas/Shape"}
              schema: {description: The JSON Schema of the state.}
              inputs: {type: object, description: The JSON Schema of each kind of message., additionalProperties: true}
    Shape:
      type: object
      required: [name, entry, nodes, edges]
      properties:
        name: {type: string}
        version: {type: integer}
        entry: {type: string}
        nodes:
          type: array
          items:
            type: object
            required: [name]
            properties:
              name: {type: string}
              sent: {type: boolean}
              pause_before: {type: boolean}
              pause_after: {type: boolean}
              calls: {type: array, items: {$ref: "#/components/schemas/Shape"}}
        edges:
          type: array
          items:
            type: object
            required: [from, to]
            properties:
              from: {$ref: "#/components/schemas/Names"}
              to: {type: string}
              kind: {type: string, enum: [conditional, join, error, fallback]}
              label: {type: string}
    Summary:
      type: object
      description: Only the inbox gives `next` and `questions`.
      required: [id, graph, status, step, serial, leased, created, updated]
      properties:
        id: {type: string}
        graph: {type: string}
        status: {$ref: "#/components/schemas/Status"}
        step: {type: integer}
        serial: {type: integer, description: Rises with each run that the store creates.}
        leased: {type: boolean, description: Some process is at work on the run.}
        wake: {$ref: "#/components/schemas/Time"}
        created: {$ref: "#/components/schemas/Time"}
        updated: {$ref: "#/components/schemas/Time"}
        next: {$ref: "#/components/schemas/Names"}
        questions: {type: array, items: {$ref: "#/components/schemas/Question"}}
    Run:
      type: object
      description: A run at a past step lacks `active` and the fields after it.
      required: [id, graph, status, step, state]
      properties:
        id: {type: string}
        graph: {type: string}
        status: {$ref: "#/components/schemas/Status"}
        step: {type: integer}
        state: {$ref: "#/components/schemas/JSON"}
        next: {$ref: "#/components/schemas/Names"}
        questions: {type: array, items: {$ref: "#/components/schemas/Question"}}
        tasks: {type: array, items: {$ref: "#/components/schemas/Task"}}
        error: {type: string}
        meters: {type: object, additionalProperties: {type: integer}}
        wake: {$ref: "#/components/schemas/Time"}
        queued:
          type: array
          items:
            type: object
            properties:
              input: {type: string}
              value: {$ref: "#/components/schemas/JSON"}
        active: {type: boolean, description: The run has an owner or is about to get one.}
        due: {type: boolean, description: Work is stored that no owner has taken yet.}
        records: {type: integer, description: The record at which the run's future events start.}
        created: {$ref: "#/components/schemas/Time"}
        updated: {$ref: "#/components/schemas/Time"}
    Question:
      type: object
      required: [id, name, node]
      properties:
        id: {type: string}
        name: {type: string}
        node: {type: string}
        path: {type: string}
        payload: {$ref: "#/components/schemas/JSON"}
        schema: {description: The JSON Schema of the answer.}
        asked: {$ref: "#/components/schemas/Time"}
        deadline: {$ref: "#/components/schemas/Time"}
    Task:
      type: object
      required: [path, node, status]
      properties:
        path: {type: string, description: "`node`, `node[key]` for a sent task, or `parent/call/node` inside a subgraph."}
        node: {type: string}
        key: {type: string}
        status: {type: string, enum: [pending, running, paused, done, failed, cancelled]}
        attempts: {type: integer}
        error: {type: string}
        started: {$ref: "#/components/schemas/Time"}
        ended: {$ref: "#/components/schemas/Time"}
        output: {$ref: "#/components/schemas/JSON"}
    Note:
      type: object
      required: [name]
      properties:
        name: {type: string}
        path: {type: string}
        time: {$ref: "#/components/schemas/Time"}
        data: {$ref: "#/components/schemas/JSON"}
    Checkpoint:
      type: object
      required: [step, time, cause]
      properties:
        step: {type: integer}
        time: {$ref: "#/components/schemas/Time"}
        cause: {type: string, enum: [input, step, turn, update, migrate]}
        tasks: {type: array, items: {$ref: "#/components/schemas/Task"}}
        next: {$ref: "#/components/schemas/Names"}
        notes: {type: array, items: {$ref: "#/components/schemas/Note"}}
        changes:
          type: array
          items:
            type: object
            properties:
              path: {type: string}
              op: {type: string}
              value: {$ref: "#/components/schemas/JSON"}
        routes:
          type: array
          items:
            type: object
            properties:
              from: {type: string}
              to: {type: string}
              reason: {type: string}
        answers:
          type: array
          items:
            type: object
            properties:
              id: {type: string}
              value: {$ref: "#/components/schemas/JSON"}
              by: {type: string}
              question: {type: string, description: The question's name.}
              payload: {$ref: "#/components/schemas/JSON"}
              time: {$ref: "#/components/schemas/Time"}
    Event:
      type: object
      required: [kind]
      properties:
        kind: {type: string, enum: [run, step, task, route, retry, question, answer, note, custom]}
        seq: {type: integer, description: The record that holds the event.}
        time: {$ref: "#/components/schemas/Time"}
        run_id: {type: string}
        graph: {type: string}
        path: {type: string}
        node: {type: string}
        key: {type: string}
        step: {type: integer}
        status: {type: string}
        attempt: {type: integer}
        name: {type: string}
        to: {type: string}
        reason: {type: string}
        error: {type: string}
        duration: {type: integer, description: Nanoseconds.}
        data: {$ref: "#/components/schemas/JSON"}
