// Package pick asks a model for one of several names and reads its answer. It
// forgives any form, but never guesses between two meanings.
package pick

import (
	"cmp"
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/reeve-go/reeve/internal/chat"
)

// Instructions tell a model how to answer.
const Instructions = "Call the route tool. If you have no tools, reply with only the choice's name, or NONE if no choice fits."

// Tool returns the tool through which a model picks one of names.
func Tool(names []string) chat.Tool {
	enum, _ := json.Marshal(names)
	return chat.Tool{Name: "route", Description: "Give your choice.", Schema: json.RawMessage(`{
		"type": "object",
		"properties": {
			"to": {"type": "string", "enum": ` + string(enum) + `},
			"unsuitable": {"type": "boolean", "description": "True if no choice fits, not even this nearest one."}
		},
		"required": ["to"]
	}`)}
}

// Read returns the name that the reply picks, or "" if it says that none fits.
// It reports false if the reply is unfinished, or says nothing or several things.
func Read(reply chat.Reply, names []string) (name string, ok bool) {
	if reply.Cut { // "order" may have been on its way to "orders".
		return "", false
	}
	r := reading{names: names, picked: map[string]bool{}}
	for _, call := range reply.Calls {
		if name, ok := r.match(call.Name); ok && call.Arguments == "{}" {
			r.picked[name] = true
		} else if !r.readJSON(json.RawMessage(call.Arguments)) {
			r.readAnswer(call.Arguments)
		}
	}
	if len(reply.Calls) == 0 {
		r.readText(chat.Answer(reply.Text))
	}
	if len(r.picked) == 1 && !r.invalid {
		for name := range r.picked {
			return name, true
		}
	}
	return "", false
}

// reading gathers what a reply says.
type reading struct {
	names   []string
	picked  map[string]bool // "" stands for none
	invalid bool            // it gave an answer that is no name
}

var fence = regexp.MustCompile("(?s)^```[\\w-]*\\s*\n(.*\\S.*)```$")

// match finds the name that text is, apart from case and what surrounds it.
func (r *reading) match(text string) (string, bool) {
	text = strings.TrimSpace(fence.ReplaceAllString(text, "$1"))
	for _, candidate := range []string{text, strings.Trim(text, "\"'`“”‘’*_.! \t\r\n")} {
		if slices.Contains(r.names, candidate) {
			return candidate, true
		}
		if like := r.like(candidate); len(like) == 1 {
			return like[0], true
		} else if len(like) == 0 && strings.EqualFold(candidate, "none") {
			return "", true
		}
	}
	return "", false
}

func (r *reading) like(text string) []string {
	return slices.DeleteFunc(slices.Clone(r.names), func(name string) bool { return !strings.EqualFold(name, text) })
}

// readAnswer takes text that has to be a name.
func (r *reading) readAnswer(text string) {
	name, ok := r.match(text)
	r.picked[name], r.invalid = true, r.invalid || !ok
}

func (r *reading) readText(text string) {
	if name, ok := r.match(text); ok {
		r.picked[name] = true
		return
	}
	values := chat.AllJSON(text)
	for _, value := range values {
		r.readJSON(value)
	}
	if len(values) == 0 {
		r.readProse(text)
	}
}

// readJSON reports whether data is JSON.
func (r *reading) readJSON(data json.RawMessage) bool {
	var value any
	if json.Unmarshal(data, &value) != nil {
		return false
	}
	r.readValue(value, true)
	return true
}

// readValue takes the value under a usual key as the answer. Without such a key,
// any string that is a name counts.
func (r *reading) readValue(value any, isAnswer bool) {
	switch value := value.(type) {
	case map[string]any:
		r.readObject(value)
	case []any:
		for _, item := range value {
			r.readValue(item, isAnswer)
		}
	case string:
		if name, ok := r.match(value); isAnswer || ok && name != "" {
			r.readAnswer(value)
		}
	default:
		r.invalid = r.invalid || isAnswer
	}
}

func (r *reading) readObject(object map[string]any) {
	if object["unsuitable"] == true {
		r.picked[""] = true
		return
	}
	answered := false
	for key, value := range object {
		if slices.Contains([]string{"to", "choice", "next", "route", "target", "answer"}, strings.ToLower(key)) {
			answered = true
			r.readValue(value, true)
		}
	}
	if !answered {
		for _, value := range object {
			r.readValue(value, false)
		}
	}
}

var negation = regexp.MustCompile(`(?i)\b(no|not|none|neither|nor|never|cannot|except|unsure|unclear)\b|n['’]t\b`)

// readProse counts the names that stand as whole words, unless the text may be ruling one out.
func (r *reading) readProse(text string) {
	// Longer names go first and are struck out, so that "order status" is not also "order".
	for _, name := range slices.SortedFunc(slices.Values(r.names), func(a, b string) int { return cmp.Compare(len(b), len(a)) }) {
		flags := "(?i)"
		// A name in capitals, such as END, is an everyday word in lower case.
		if len(r.like(name)) > 1 || !strings.ContainsFunc(name, unicode.IsLower) {
			flags = ""
		}
		word := regexp.MustCompile(flags + `(^|[^\pL\pM\pN_-])` + regexp.QuoteMeta(chat.Clean(name)) + `($|[^\pL\pM\pN_-])`)
		if word.MatchString(text) {
			r.picked[name] = true
			for range 2 { // Neighbours share the space between them, so one pass finds every other one.
				text = word.ReplaceAllString(text, "$1 $2")
			}
		}
	}
	r.invalid = negation.MatchString(text)
}
