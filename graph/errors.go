package graph

import (
	"errors"
	"fmt"
	"runtime/debug"
	"strings"

	"github.com/reeve-go/reeve/checkpoint"
)

// Errors that this package wraps, for use with [errors.Is].
var (
	// ErrNotFound says that the store has no such run or checkpoint.
	ErrNotFound = checkpoint.ErrNotFound
	// ErrExists says that a new run's ID is in use.
	ErrExists = checkpoint.ErrExists
	// ErrBusy says that another call owns the run just now.
	ErrBusy = checkpoint.ErrBusy
	// ErrDamaged says that a stored run fails its checks.
	ErrDamaged = checkpoint.ErrDamaged
	// ErrNewerFormat says that a later version of Reeve stored the run.
	ErrNewerFormat = checkpoint.ErrNewerFormat

	// ErrNotDone refuses a new turn while the last is unfinished.
	ErrNotDone = errors.New("run is not done")
	// ErrDone refuses to cancel a run that has finished.
	ErrDone = errors.New("run is already done")
	// ErrCancelled says that the run was ended for good.
	ErrCancelled = errors.New("run was cancelled")
	// ErrStepLimit says that a call used up [Config.MaxSteps].
	ErrStepLimit = errors.New("step limit reached")
	// ErrLimit says that something is past one of the engine's fixed limits.
	ErrLimit = errors.New("limit exceeded")
	// ErrConflict says that two changes to one path cannot both be kept.
	ErrConflict = errors.New("conflicting changes")
	// ErrBadAnswer says that an answer fits no open question.
	ErrBadAnswer = errors.New("bad answer")
	// ErrBadInput says that a run ID, a state or a message from the caller is unusable.
	ErrBadInput = errors.New("bad input")
	// ErrIncompatible says that this graph cannot carry on a stored run.
	ErrIncompatible = errors.New("stored run does not fit this graph")
	// ErrPaused tells a node that it has to wait. The node should return it.
	ErrPaused = errors.New("task is paused")
)

var (
	errNoStore   = errors.New("the graph has no store; set Config.Store")
	errTaskEnded = errors.New("graph: the task that this context belongs to has ended")
	errGoexit    = errors.New("the goroutine was ended by runtime.Goexit")
)

// NodeError is a node's last error, after its retries.
type NodeError struct {
	Node string
	// Key is the task's [Route.Key], if it has one.
	Key string
	Err error
}

func (e *NodeError) Error() string {
	if e.Key != "" {
		return fmt.Sprintf("node %q (task %q): %v", e.Node, e.Key, e.Err)
	}
	return fmt.Sprintf("node %q: %v", e.Node, e.Err)
}

func (e *NodeError) Unwrap() error { return e.Err }

// Permanent marks an error as not worth retrying. Permanent(nil) is nil.
func Permanent(err error) error {
	if err == nil {
		return nil
	}
	return permanentError{err}
}

// IsPermanent reports whether err, or one that it wraps, came from [Permanent].
func IsPermanent(err error) bool {
	_, ok := errors.AsType[permanentError](err)
	return ok
}

type permanentError struct{ error }

func (e permanentError) Unwrap() error { return e.error }

type panicError struct {
	value any
	stack []byte
}

func (e *panicError) Error() string { return fmt.Sprintf("panic: %v\n\n%s", e.value, e.stack) }

func (e *panicError) Unwrap() error {
	err, _ := e.value.(error)
	return err
}

// catch, when deferred, turns a panic into *err.
func catch(err *error) {
	if value := recover(); value != nil {
		*err = &panicError{value, debug.Stack()}
	}
}

// guard calls user code.
func guard(fn func() error) (err error) {
	defer catch(&err)
	return fn()
}

// errorText is an error's message as it is stored: never empty, valid UTF-8 and
// of bounded size. Going through fmt survives an Error method that panics.
func errorText(err error) string {
	if err == nil {
		return ""
	}
	text := fmt.Sprint(err)
	if len(text) > maxErrorBytes {
		text = text[:maxErrorBytes] + " [cut]"
	}
	if text == "" {
		return "an error with no message"
	}
	return validText(text)
}

func validText(text string) string { return strings.ToValidUTF8(text, "\uFFFD") }

// runError says which run an error is about.
func runError(id string, err error) error {
	if err == nil {
		return nil
	}
	if text := fmt.Sprint(err); strings.HasPrefix(text, "checkpoint: ") && strings.Contains(text, fmt.Sprintf("run %q", id)) {
		return err // the store has said so
	}
	return fmt.Errorf("graph: run %.200q: %w", id, err)
}
