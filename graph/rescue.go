package graph

import (
	"fmt"
	"slices"

	"github.com/reeve-go/reeve/internal/record"
)

// rescue turns a failed sent task's input and error into another value: the input
// of the node named in to, or else the task's output.
type rescue struct {
	to            string
	input, output codec
	convert       func(input any, cause error) (any, error)
}

func newRescue[I, O any](to string, fn func(I, error) O) *rescue {
	input, output := codecFor[I](), codecFor[O]()
	convert := func(in any, cause error) (_ any, err error) {
		defer catch(&err)
		result := fn(input.clone(in), cause)
		return output.accept(&result)
	}
	if fn == nil {
		convert = nil
	}
	return &rescue{to, input, output, convert}
}

// Fallback hands a sent task that has used up its retries to another node, in
// the same step and under the same key. From then on it is that node's task: it
// starts with no effects recorded, and takes that node's merge func and edges.
// A nil in passes the input on as it is.
func Fallback[I any](to Sent[I], in func(I, error) I) Option {
	if in == nil {
		in = func(input I, _ error) I { return input }
	}
	return Option{func(o *options) { o.fallback = newRescue(to.name, in) }}
}

// Recover turns a sent task's last error, panic or timeout into its output. With
// a [Fallback], that is tried first.
func Recover[I, O any](fn func(I, error) O) Option {
	return Option{func(o *options) { o.recovery = newRescue("", fn) }}
}

// rescue decides what becomes of a task that has used up its retries, and fills
// in the result. It returns a recovered output, or the error that stands.
func (l *level[S]) rescue(n *node[S], task *record.Task, result *record.Result, cause error) (any, error) {
	result.Status = record.Failed
	if len(n.onError) > 0 {
		result.Status, result.Caught = record.Done, true
		return nil, cause
	}
	if n.fallback != nil {
		in, data, err := l.convert(n.fallback, task.In, cause)
		if err != nil {
			result.Error = errorText(err)
			return nil, err
		}
		result.Status, result.Fallback = record.Pending, &record.Assignment{Node: n.fallback.to, Input: data, In: in}
		return nil, cause
	}
	for _, held := range slices.Backward(append(slices.Clip(task.Earlier), task.Assignment)) {
		if recovery := l.g.nodes[held.Node].recovery; recovery != nil {
			out, data, err := l.convert(recovery, held.In, cause)
			if err != nil {
				result.Error = errorText(err)
				return nil, err
			}
			result.Status, result.Node, result.Output = record.Done, held.Node, data
			return out, nil
		}
	}
	return nil, cause
}

func (l *level[S]) convert(by *rescue, input any, cause error) (value any, data []byte, err error) {
	if value, err = by.convert(input, cause); err == nil && l.run.store != nil {
		data, err = by.output.encode(value)
	}
	if err != nil {
		return nil, nil, fmt.Errorf("%w; and then its Fallback or Recover failed: %w", cause, err)
	}
	return value, data, nil
}
