package nodes

import (
	"context"
	"encoding/json"
	"fmt"
	"reflect"

	"github.com/reeve-go/reeve/internal/chat"
)

// ReplyAs is [Agent.Reply] for an answer of type O, which the model gives through
// a tool named respond, or as JSON in text. One that does not fit is sent back.
func ReplyAs[O any](ctx context.Context, a Agent, history *[]Message) (O, error) {
	var out O
	built, err := a.build()
	if err != nil {
		return out, err
	}
	c := built.converse(*history)
	// A tool's arguments must be an object.
	if t := reflect.TypeFor[O](); t.Kind() == reflect.Struct && !reflect.PointerTo(t).Implements(reflect.TypeFor[json.Unmarshaler]()) {
		err = expect(c, func(v O) { out = v })
	} else {
		err = expect(c, func(v wrapped[O]) { out = v.Value })
	}
	if err != nil {
		return out, err
	}
	err = c.run(ctx)
	*history = c.history
	return out, err
}

const respondTool = "respond"

type wrapped[O any] struct {
	Value O `json:"value"`
}

// expect makes the conversation end with an object of type T.
func expect[T any](c *conversation, deliver func(T)) error {
	respond := NewTool(respondTool, "Give your final answer. Call it alone, as your last action.",
		func(_ context.Context, v T) (string, error) {
			deliver(v)
			return "", nil
		})
	check := checker{found: new([]Problem), path: "the output type"}
	built := buildTool(check, respond)
	if err := check.err(); err != nil {
		return err
	}
	c.acceptCall = func(text string) error {
		arguments, err := built.arguments(text)
		if err == nil {
			_, err = built.Func(context.Background(), arguments)
		}
		return err
	}
	c.acceptText = func(text string) error {
		raw, ok := chat.FindJSON(text)
		if !ok {
			return fmt.Errorf("the answer must be JSON that fits this schema: %s", respond.Schema)
		}
		return c.acceptCall(string(raw))
	}
	if c.TextOnly {
		c.system += "\n\nAnswer with JSON that fits this schema: " + string(respond.Schema)
	} else {
		c.final, c.requireTool = &chat.Tool{Name: respond.Name, Description: respond.Description, Schema: respond.Schema}, true
	}
	return nil
}
