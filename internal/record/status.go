package record

import (
	"fmt"
	"slices"
)

// Status is where a run or a task stands.
type Status string

// The statuses. Pending is a task's before it has ended, and a run's before its
// first status record.
const (
	Pending   Status = ""
	Running   Status = "running"
	Paused    Status = "paused"
	Done      Status = "done"
	Failed    Status = "failed"
	Cancelled Status = "cancelled"
)

// checkTransition holds the one table of moves that a run's status may make.
func checkTransition(from, to Status) error {
	var allowed []Status
	switch from {
	case Pending: // started, or forked
		allowed = []Status{Running, Paused, Done}
	case Running: // to Running: left by its owner, or taken up by the next
		allowed = []Status{Running, Paused, Done, Failed, Cancelled}
	case Paused, Failed: // to Paused: updated
		allowed = []Status{Running, Paused, Cancelled}
	case Done: // to Cancelled: the request was accepted during the last step
		allowed = []Status{Running, Cancelled}
	case Cancelled:
	}
	if !slices.Contains(allowed, to) {
		return fmt.Errorf("a run cannot go from %q to %q", from, to)
	}
	return nil
}
