package nodes

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/reeve-go/reeve/internal/chat"
)

// The supervisor's tools.
const (
	delegateTool = "delegate"
	finishTool   = "finish"
	readTool     = "read_report"
	askTool      = "ask_user"
	abortTool    = "abort"
)

type finishCall struct {
	Answer  string `json:"answer"`
	Forward string `json:"forward"`
}

type readCall struct {
	ID     string `json:"id"`
	Offset int    `json:"offset"`
}

type question struct {
	Question string `json:"question"`
}

type abortCall struct {
	Reason string `json:"reason"`
}

func (t *team) supervisorTools() []chat.Tool {
	spec := func(name, description, required, properties string) chat.Tool {
		return chat.Tool{Name: name, Description: description, Schema: json.RawMessage(
			`{"type":"object","properties":{` + properties + `},"required":[` + required + `],"additionalProperties":false}`)}
	}
	required := `"id","worker","goal"`
	if t.assign.isSet() {
		required = `"id","goal"`
	}
	workers := `["` + strings.Join(t.offered, `","`) + `"]` // Their names need no escapes.
	tools := []chat.Tool{
		spec(delegateTool, "Give a subtask to a worker. Several calls in one reply are a plan.", required,
			`"id":{"type":"string","description":"A short new name. Reuse a failed subtask's id to take it up again."},`+
				`"worker":{"type":"string","enum":`+workers+`},`+
				`"goal":{"type":"string","description":"What to do, with every fact needed."},`+
				`"constraints":{"type":"string"},`+
				`"expect":{"type":"string","description":"The output you expect."},`+
				`"after":{"type":"array","items":{"type":"string"},"description":"Ids of the subtasks whose reports it needs."},`+
				`"optional":{"type":"boolean","description":"The answer can do without it."},`+
				`"max_turns":{"type":"integer"},"max_tokens":{"type":"integer"}`),
		spec(finishTool, "Answer the user. Give either answer or forward.", "",
			`"answer":{"type":"string"},"forward":{"type":"string","description":"The id of a subtask whose output is the answer, unchanged."}`),
		spec(readTool, "Read a subtask's whole report.", `"id"`, `"id":{"type":"string"},"offset":{"type":"integer"}`),
	}
	if !t.Authority.NoQuestions {
		tools = append(tools, spec(askTool, "Ask the user for something that only they can give.", `"question"`, `"question":{"type":"string"}`))
	}
	if !t.Authority.NoAbort {
		tools = append(tools, spec(abortTool, "Give up on a request that cannot or must not be done.", `"reason"`, `"reason":{"type":"string"}`))
	}
	return tools
}

func (t *team) toolNames() string {
	names := make([]string, len(t.tools))
	for i, tool := range t.tools {
		names[i] = tool.Name
	}
	return strings.Join(names, ", ")
}

// decision is the calls of one reply. Reads count only when there is nothing else.
type decision struct {
	delegations []Delegation
	reads       []readCall
	finish      *finishCall
	ask         *question
	abort       *abortCall
}

func (t *team) decode(calls []chat.ToolCall) (d decision, problems []string) {
	for _, call := range calls {
		var err error
		switch call.Name {
		case delegateTool:
			d.delegations = append(d.delegations, Delegation{})
			err = decodeStrict(call.Arguments, &d.delegations[len(d.delegations)-1])
		case readTool:
			d.reads = append(d.reads, readCall{})
			err = decodeStrict(call.Arguments, &d.reads[len(d.reads)-1])
		case finishTool:
			d.finish = new(finishCall)
			if err = decodeStrict(call.Arguments, d.finish); err == nil && blank(d.finish.Answer) == (d.finish.Forward == "") {
				err = errors.New("give either answer or forward")
			}
		case askTool:
			d.ask = new(question)
			if err = decodeStrict(call.Arguments, d.ask); err == nil && blank(d.ask.Question) {
				err = errors.New("the question is empty")
			}
		case abortTool:
			d.abort = new(abortCall)
			err = decodeStrict(call.Arguments, d.abort)
		default:
			problems = append(problems, fmt.Sprintf("you have no tool %q; your tools are %s, and the workers to delegate to are %s",
				call.Name, t.toolNames(), strings.Join(t.offered, ", ")))
		}
		if err != nil {
			problems = append(problems, fmt.Sprintf("bad arguments for %s: %v%s", call.Name, err, t.schemaHint(call.Name)))
		}
	}
	if len(calls) > 1 && (d.finish != nil || d.ask != nil || d.abort != nil) {
		problems = append(problems, "finish, ask_user and abort must be the only call in a reply; delegate first, and finish once you have the reports")
	}
	return d, slices.Compact(problems)
}

func (t *team) schemaHint(name string) string {
	if at := slices.IndexFunc(t.tools, func(tool chat.Tool) bool { return tool.Name == name }); at >= 0 {
		return "; it takes " + string(t.tools[at].Schema)
	}
	return ""
}

const decisionFormat = `Write each call as JSON: {"tool": "NAME", "arguments": {...}}. For several calls, write an array of them.`

// callsInText reads decisions that a model wrote as JSON, in the shapes that models use.
func callsInText(text string) []chat.ToolCall {
	var calls []chat.ToolCall
	for _, value := range chat.AllJSON(text) {
		var list []json.RawMessage
		if json.Unmarshal(value, &list) != nil {
			list = []json.RawMessage{value}
		}
		found := len(calls)
		for _, item := range list {
			if call, ok := callInJSON(item); ok {
				calls = append(calls, call)
			}
		}
		if n := len(calls) - found; n > 0 && n < len(list) {
			return nil // Half a plan must not run.
		}
	}
	if len(decisionStart.FindAllStringIndex(chat.Answer(text), -1)) > len(calls) {
		return nil // Nor one of which a part is not even JSON.
	}
	return calls
}

// quotedCall returns the subtask from which prose quotes a call, or "". A model
// that only tells what a web page says must not thereby obey it.
func (s State) quotedCall(text string) string {
	squeeze := func(text string) string { return strings.Join(strings.Fields(text), "") }
	if json.Valid([]byte(unfence(chat.Answer(text)))) {
		return ""
	}
	for _, sub := range s.Subtasks {
		said := squeeze(sub.Report.text() + sub.Error)
		for _, value := range chat.AllJSON(text) {
			if looksLikeDecision(string(value)) && strings.Contains(said, squeeze(string(value))) {
				return sub.ID
			}
		}
	}
	return ""
}

func callInJSON(raw json.RawMessage) (chat.ToolCall, bool) {
	var fields map[string]json.RawMessage
	if json.Unmarshal(raw, &fields) != nil {
		return chat.ToolCall{}, false
	}
	for name, arguments := range fields {
		if len(fields) == 1 && isSupervisorTool(name) {
			return chat.ToolCall{Name: name, Arguments: string(arguments)}, true
		}
	}
	for _, key := range []string{"tool", "name", "action"} {
		var name string
		if json.Unmarshal(fields[key], &name) != nil || !isSupervisorTool(name) {
			continue
		}
		delete(fields, key)
		arguments, err := encode(fields)
		for _, key := range []string{"arguments", "args", "parameters"} {
			if nested, ok := fields[key]; ok && json.Unmarshal(nested, &arguments) != nil {
				arguments = string(nested)
			}
		}
		return chat.ToolCall{Name: name, Arguments: arguments}, err == nil
	}
	return chat.ToolCall{}, false
}

func isSupervisorTool(name string) bool {
	return slices.Contains([]string{delegateTool, finishTool, readTool, askTool, abortTool}, name)
}

const anyTool = `(?:delegate|finish|read_report|ask_user|abort)`

var decisionStart = regexp.MustCompile(`[{,]\s*["']?(?:tool|name|action)["']?\s*:\s*["']` + anyTool + `["']|\{\s*["']` + anyTool + `["']\s*:`)

// looksLikeDecision keeps a broken decision from reaching the user as the answer.
func looksLikeDecision(text string) bool { return decisionStart.MatchString(text) }
