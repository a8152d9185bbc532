package teamfile

import (
	"time"

	"github.com/reeve-go/reeve/internal/yamltree"
)

// These types are the file's format: both the loader and team.schema.json come from their tags.

type fileSpec struct {
	teamSpec
	SchemaURL string                        `key:"$schema" doc:"Where an editor finds this schema. The loader ignores it."`
	Version   int                           `key:"version,zero" doc:"The graph's version, stored with each run. Raise it with renames."`
	Renames   []renameSpec                  `key:"renames" doc:"Workers whose ID has changed, so that stored runs go on."`
	Model     string                        `key:"model" doc:"The model wherever none is named. The default is --model, then REEVE_MODEL."`
	MaxDepth  int                           `key:"max_depth" doc:"The most levels of teams, counting this one. The default is 3."`
	Models    map[string]modelSpec          `key:"models" doc:"Prices and connection settings, by the name that the file uses for a model."`
	Tools     yamltree.Named[toolSpec]      `key:"tools" doc:"Commands, HTTP calls and MCP servers, and settings for tools registered in Go."`
	Knowledge yamltree.Named[knowledgeSpec] `key:"knowledge" doc:"Files and folders that agents can search."`
}

type renameSpec struct {
	yamltree.Place
	From    string `key:"from,required" doc:"The old ID."`
	To      string `key:"to,required" doc:"The new ID."`
	Version int    `key:"version,required" doc:"The first version with the new ID."`
}

type teamSpec struct {
	yamltree.Place
	Name          string                     `key:"name" doc:"The graph's name, stored with each run. The default is team."`
	Description   string                     `key:"description" doc:"What the team is for. A nested team's supervisor is told it."`
	Context       string                     `key:"context" doc:"Standing text that is part of every brief."`
	Orchestration orchestrationSpec          `key:"orchestration" doc:"How the team is led."`
	Agents        yamltree.Named[workerSpec] `key:"agents,required" doc:"The workers: a map by ID, or a list in which each has a name."`
}

type orchestrationSpec struct {
	yamltree.Place
	Pattern string `key:"pattern" enum:"supervisor" doc:"The only pattern is supervisor."`
	promptSpec
	FallbackModel string        `key:"fallback_model" doc:"Takes any call that the supervisor's model fails."`
	PromptSize    int           `key:"prompt_size" doc:"The most bytes in a request to the supervisor's model. The default is 65536."`
	Corrections   *int          `key:"corrections,zero" doc:"How many unusable replies in a row are sent back. The default is 3."`
	Timeout       time.Duration `key:"timeout,unlimited" doc:"Limits each call of the supervisor's model. The default is 15m."`
	routingSpec
	Assign     assignSpec    `key:"assign" doc:"Picks the worker for a planned subtask from its goal."`
	Plan       []subtaskSpec `key:"plan" doc:"The subtasks for every request, in place of a model's plan."`
	ReviewPlan bool          `key:"review_plan" doc:"Ask a person before any subtasks run."`
	Authority  authoritySpec `key:"authority" doc:"What the supervisor's model may do. The default is everything."`
	Budget     budgetSpec    `key:"budget" doc:"What the team may spend on one request."`
}

// promptSpec is what the supervisor and agents share.
type promptSpec struct {
	Model          string `key:"model" doc:"Such as gpt-4.1, claude-sonnet-4-5 or ollama:qwen3. A supervisor may have none."`
	Effort         string `key:"effort" doc:"The reasoning effort, such as low, medium or high."`
	Instructions   string `key:"instructions" doc:"The system prompt."`
	MaxTurns       int    `key:"max_turns" doc:"The most model calls for one answer (25), or between a supervisor's delegations (20)."`
	MaxReplyTokens int    `key:"max_reply_tokens" doc:"The most tokens in each reply."`
	TextOnly       bool   `key:"text_only" doc:"For a model without tool calling."`
}

type routingSpec struct {
	Rules       []ruleSpec `key:"rules" doc:"Pick workers with no model call."`
	ByExample   *bool      `key:"by_example" doc:"Use the agents' examples when no rule matches. The default is true, and false under assign."`
	RouterModel string     `key:"router_model" doc:"A model that picks one worker when rules and examples do not."`
}

type assignSpec struct {
	yamltree.Place
	routingSpec
}

type ruleSpec struct {
	yamltree.Place
	Worker   string   `key:"worker,required" doc:"The ID of the worker to pick. With no condition it takes what nothing else does."`
	Keywords []string `key:"keywords" doc:"Whole words or phrases, in any case."`
	Pattern  string   `key:"pattern" doc:"A Go regular expression."`
	When     string   `key:"when" doc:"CEL over request.text and request.values."`
	Label    string   `key:"label" doc:"Names the rule in pictures and route reasons. The default is its conditions."`
}

type subtaskSpec struct {
	yamltree.Place
	ID          string   `key:"id" doc:"Names the subtask. The default is the worker's ID."`
	Worker      string   `key:"worker,required" doc:"The ID of the worker."`
	Goal        string   `key:"goal" doc:"What to do. {request} stands for the request, and is the default."`
	Constraints string   `key:"constraints" doc:"Goes into the brief."`
	Expect      string   `key:"expect" doc:"The expected output."`
	After       []string `key:"after" doc:"Subtasks above this one whose reports it needs."`
	Optional    bool     `key:"optional" doc:"A failure is only a gap in the answer."`
	MaxTurns    int      `key:"max_turns" doc:"Lowers the agent's limit."`
	MaxTokens   int64    `key:"max_tokens" doc:"Limits the subtask, retries and gates included."`
}

type authoritySpec struct {
	Retry    *bool `key:"retry" doc:"Give more work to a worker that has failed."`
	Reassign *bool `key:"reassign" doc:"Give a failed subtask to another worker."`
	Abort    *bool `key:"abort" doc:"Give up."`
	AskUser  *bool `key:"ask_user" doc:"Ask the user a question."`
}

type budgetSpec struct {
	Delegations int           `key:"delegations,unlimited" doc:"Subtasks. The default is 50."`
	Tokens      int64         `key:"tokens,unlimited" doc:"Input and output. The default is 2000000."`
	Cost        float64       `key:"cost,unlimited" doc:"Money. If it is set, every model needs a price under models. The default is 25."`
	Time        time.Duration `key:"time,unlimited" doc:"Working time. The default is 1h."`
	AskToRaise  bool          `key:"ask_to_raise" doc:"Ask a person for more instead of stopping."`
}

type workerSpec struct {
	yamltree.Place
	ID          string   `key:"id" doc:"In a list, the ID to use instead of the name in snake case."`
	Name        string   `key:"name" doc:"The worker's name for people."`
	Description string   `key:"description" doc:"Tells the supervisor what the worker is for."`
	Examples    []string `key:"examples" doc:"Requests that belong to this worker, for routing with no model call."`
	agentSpec
	Team      *teamSpec     `key:"team" doc:"Makes the worker a team of its own instead of an agent."`
	Timeout   time.Duration `key:"timeout,unlimited" doc:"Limits each attempt. The default is 15m for an agent."`
	Retry     retrySpec     `key:"retry" doc:"How often a failing worker is tried."`
	Fallback  string        `key:"fallback" doc:"The ID of the worker that takes over after a failure."`
	Optional  bool          `key:"optional" doc:"Its failures are only gaps in the answer."`
	FailRun   bool          `key:"fail_run" doc:"An error or timeout that outlasts its retries fails the run, which can be resumed."`
	Gates     []gateSpec    `key:"gates" doc:"Checks on each report, in order."`
	Revisions *int          `key:"revisions,zero" doc:"How often gates may send work back. The default is 2."`
	Standby   bool          `key:"standby" doc:"Hide it from the supervisor: it is only a fallback or a gate."`
	Escalate  *bool         `key:"escalate" doc:"Whether the agent may ask a person. The default is true."`
}

type agentSpec struct {
	promptSpec
	Tools      []toolUseSpec `key:"tools" doc:"Names of tools. An MCP server's name gives all its tools, and server.tool gives one."`
	Knowledge  []string      `key:"knowledge" doc:"Names of knowledge to search."`
	MaxTokens  int64         `key:"max_tokens" doc:"The input and output after which no call starts, for one answer."`
	MaxHistory int           `key:"max_history" doc:"The bytes past which old exchanges are left out of a request. The default is 262144."`
	Stream     *bool         `key:"stream" doc:"Whether replies stream. The default is true."`
}

type retrySpec struct {
	Attempts   int           `key:"attempts,required" doc:"Counts the first one too."`
	Backoff    time.Duration `key:"backoff" doc:"The first wait, which then doubles. The default is 1s."`
	MaxBackoff time.Duration `key:"max_backoff" doc:"The longest wait. The default is 1m."`
}

type gateSpec struct {
	yamltree.Place
	Name     string         `key:"name" doc:"Labels its verdicts."`
	Schema   *yamltree.Node `key:"schema" doc:"A JSON Schema that the output must fit."`
	CEL      string         `key:"cel" doc:"CEL over report that must hold, such as report.confidence >= 0.7."`
	Reviewer *reviewerSpec  `key:"reviewer" doc:"An agent that reads the report. Its instructions say what to look for."`
	Worker   string         `key:"worker" doc:"The ID of another worker that checks the report."`
	Feedback string         `key:"feedback" doc:"Goes before the gate's own words."`
}

type reviewerSpec struct {
	yamltree.Place
	agentSpec
}

type modelSpec struct {
	yamltree.Place
	Name    string        `key:"name,short" doc:"The model that this entry stands for. The default is the entry's key."`
	Price   *priceSpec    `key:"price" doc:"What a million tokens cost."`
	BaseURL string        `key:"base_url" doc:"The server, in place of the vendor's. It may use ${VARIABLE}."`
	APIKey  string        `key:"api_key" doc:"${VARIABLE}, in place of the vendor's variable."`
	Retries *int          `key:"retries,zero" doc:"How often a request is sent again when the vendor is busy. The default is 3."`
	Timeout time.Duration `key:"timeout" doc:"Limits each call with its retries. The default is 10m."`
}

type priceSpec struct {
	Input  float64 `key:"input,required,zero" doc:"The price of a million input tokens."`
	Output float64 `key:"output,required,zero" doc:"The price of a million output tokens."`
}

type knowledgeSpec struct {
	yamltree.Place
	Path        string `key:"path,short" doc:"A file or folder of text or Markdown, relative to the team file."`
	Description string `key:"description" doc:"Tells the model what it holds."`
	Results     int    `key:"results" doc:"The most passages for one search. The default is 5."`
}

type toolSpec struct {
	yamltree.Place
	Description string                        `key:"description" doc:"Tells the model what the tool does."`
	Parameters  yamltree.Named[parameterSpec] `key:"parameters" doc:"What the model fills in. {name} stands for one in the command or the call."`
	processSpec
	Stdin string    `key:"stdin" doc:"What the command reads."`
	HTTP  *httpSpec `key:"http" doc:"An HTTP call."`
	MCP   *mcpSpec  `key:"mcp" doc:"An MCP server: a command or a URL."`
	toolSettings
}

type processSpec struct {
	Command []string          `key:"command" doc:"A program and its arguments. No shell reads them."`
	Dir     string            `key:"dir" doc:"The program's folder. The default is the team file's."`
	Env     map[string]string `key:"env" doc:"Variables for the program, which inherits only the likes of PATH and HOME. Values may use ${VARIABLE}."`
}

type toolSettings struct {
	Approve     bool          `key:"approve" doc:"Ask a person before every call."`
	ApproveWhen string        `key:"approve_when" doc:"Ask a person if this CEL over args holds, such as args.cents > 5000."`
	AtMostOnce  bool          `key:"at_most_once" doc:"After a crash during a call, ask a person instead of calling again."`
	MaxOutput   int           `key:"max_output" doc:"The bytes that output is cut to. The default is 32768."`
	Timeout     time.Duration `key:"timeout" doc:"Limits each call. The default is 1m for a tool that the file declares."`
}

type toolUseSpec struct {
	yamltree.Place
	Name string `key:"name,required,short" doc:"The tool's name."`
	toolSettings
}

type parameterSpec struct {
	yamltree.Place
	Description string         `key:"description,short" doc:"Tells the model what to give."`
	Type        string         `key:"type" enum:"string,integer,number,boolean" doc:"The default is string."`
	Optional    bool           `key:"optional" doc:"The model may leave it out, and with it goes each argument or field that uses it."`
	Enum        *yamltree.Node `key:"enum" doc:"The list of values allowed."`
	Pattern     string         `key:"pattern" doc:"A regular expression that a string must match."`
	Minimum     *yamltree.Node `key:"minimum" doc:"The smallest number allowed."`
	Maximum     *yamltree.Node `key:"maximum" doc:"The largest number allowed."`
}

type httpSpec struct {
	yamltree.Place
	URL     string            `key:"url,required,short" doc:"The address. Parameters may stand in its path and query, never in its host."`
	Method  string            `key:"method" enum:"GET,POST,PUT,PATCH,DELETE,HEAD" doc:"The default is GET, or POST with a body or a form."`
	Query   map[string]string `key:"query" doc:"Added to the address."`
	Headers map[string]string `key:"headers" doc:"Values may use ${VARIABLE} and parameters."`
	Body    *yamltree.Node    `key:"body" doc:"Sent as JSON. A string that is only {name} keeps the parameter's type."`
	Form    map[string]string `key:"form" doc:"Sent URL-encoded."`
}

type mcpSpec struct {
	yamltree.Place
	processSpec
	URL     string            `key:"url" doc:"The address of a server that speaks streamable HTTP."`
	Headers map[string]string `key:"headers" doc:"Sent with each request. Values may use ${VARIABLE}."`
}
