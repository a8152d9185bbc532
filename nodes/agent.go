package nodes

import (
	"cmp"
	"context"
	"errors"

	"github.com/tmc/langchaingo/llms"

	"github.com/reeve-go/reeve/graph"
)

// Agent is a model that calls tools until it has an answer. The calls of one
// turn run in parallel, and its text streams as "token" events.
type Agent struct {
	// Name labels its events and questions. The default is its worker's name, or
	// "agent". Agents that run at once in one node need different names.
	Name  string
	Model llms.Model
	// Instructions is the system prompt.
	Instructions string
	Tools        []Tool
	Price        *Price

	// MaxTurns limits the model calls for one answer. The default is 25.
	MaxTurns int
	// MaxTokens, if set, is the input and output after which no call starts, for one answer.
	MaxTokens int64
	// MaxReplyTokens limits each reply. Zero leaves it to the model's client.
	MaxReplyTokens int
	// MaxHistory is the size in bytes past which old exchanges are left out of a
	// request. The stored history stays whole. The default is 256 KiB.
	MaxHistory int

	// TextOnly is for a model without tool calling: it is offered no tools at all.
	TextOnly bool
	// NoStream asks for each reply in one piece.
	NoStream bool
}

// The errors of an [Agent] that reached a limit without an answer. Neither is worth retrying.
var (
	ErrTurnLimit  = errors.New("turn limit reached")
	ErrTokenLimit = errors.New("token limit reached")
)

var errCutOff = errors.New("the reply was cut off at its token limit; ask for less, or raise MaxReplyTokens")

// Reply answers the conversation, and appends its turns to history. Each call
// in what it appends has exactly one result, also if it returns an error. Call it
// from a node, and return its error. Outside a run it records nothing and cannot ask.
func (a Agent) Reply(ctx context.Context, history *[]Message) (string, error) {
	built, err := a.build()
	if err != nil {
		return "", err
	}
	return built.reply(ctx, history)
}

// AgentNode makes a node that answers the conversation that history points to.
// A problem in the agent is the node's error; [Agent.Validate] finds it sooner.
func AgentNode[S any](a Agent, history func(*S) *[]Message) graph.Node[S] {
	built, invalid := a.build()
	return func(ctx context.Context, s *S) error {
		if invalid != nil {
			return invalid
		}
		_, err := built.reply(ctx, history(s))
		return err
	}
}

// Validate reports every problem in the agent as one *[ConfigError]. It calls no model.
func (a Agent) Validate() error {
	_, err := a.build()
	return err
}

// agent is an Agent that has been checked, with its defaults filled in.
type agent struct {
	Agent
	tools    []*tool
	escalate *tool // Only in a worker.
}

func (a Agent) build() (*agent, error) {
	c := checker{found: new([]Problem)}
	built := buildAgent(c, a, "agent", respondTool)
	return built, c.err()
}

func buildAgent(c checker, a Agent, defaultName string, reserved ...string) *agent {
	c.model("Model", a.Model)
	c.price("Price", a.Price)
	notNegative(c, "MaxTurns", a.MaxTurns)
	notNegative(c, "MaxTokens", a.MaxTokens)
	notNegative(c, "MaxReplyTokens", a.MaxReplyTokens)
	notNegative(c, "MaxHistory", a.MaxHistory)
	if a.TextOnly && len(a.Tools) > 0 {
		c.add("Tools", "an agent that is TextOnly cannot have tools")
	}
	a.Name = cmp.Or(a.Name, defaultName)
	a.MaxTurns = cmp.Or(a.MaxTurns, 25)
	a.MaxHistory = cmp.Or(a.MaxHistory, 256<<10)
	built := &agent{Agent: a}
	taken := map[string]string{}
	for _, name := range reserved {
		taken[name] = "a built-in tool"
	}
	for i, t := range a.Tools {
		if owner, ok := taken[t.Name]; ok {
			c.at("Tools", i).add("Name", "%q is the name of %s", t.Name, owner)
		}
		taken[t.Name] = "another tool"
		built.tools = append(built.tools, buildTool(c.at("Tools", i), t))
	}
	return built
}

func (a *agent) reply(ctx context.Context, history *[]Message) (string, error) {
	var answer string
	c := a.converse(*history)
	c.acceptText = func(text string) error {
		answer = text
		return nil
	}
	err := c.run(ctx)
	*history = c.history
	return answer, err
}
