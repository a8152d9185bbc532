package nodes

import (
	"bytes"
	"fmt"
	"slices"
)

func hasFailed(subtasks []Subtask, worker string) bool {
	return slices.ContainsFunc(subtasks, func(s Subtask) bool {
		return s.Status == Failed && (s.Worker == worker || s.firstWorker() == worker)
	})
}

// failedBefore returns the newest failed subtask that d takes up again, by its ID or its goal.
func failedBefore(subtasks []Subtask, d Delegation) (Subtask, bool) {
	for _, sub := range slices.Backward(subtasks) {
		if sub.Status == Failed && (sub.ID == d.ID || sameText(sub.Goal, d.Goal)) {
			return sub, true
		}
	}
	return Subtask{}, false
}

// forbids says why the model may not make the plan, or returns "".
func (a Authority) forbids(s *State, plan []Subtask) string {
	current, blockers := s.Current(), s.blockers()
	// Code cannot tell a reworded goal from new work. So while a required subtask
	// stands failed, NoReassign allows only its own worker, and what waits for that.
	var standing []Subtask
	for _, gap := range s.gaps() {
		if gap.Status == Failed && slices.Contains(blockers, gap.ID) {
			standing = append(standing, gap)
		}
	}
	allowed := map[string]bool{}
	for _, sub := range plan {
		if a.NoRetry && hasFailed(current, sub.Worker) {
			return fmt.Sprintf("subtask %q: %s has failed, and you may not retry it", sub.ID, sub.Worker)
		}
		if !a.NoReassign {
			continue
		}
		if before, again := failedBefore(current, sub.Delegation); again && before.firstWorker() != sub.Worker {
			return fmt.Sprintf("subtask %q: you may not reassign failed work to %s", sub.ID, sub.Worker)
		}
		allowed[sub.ID] = len(standing) == 0 ||
			slices.ContainsFunc(standing, func(failed Subtask) bool { return failed.firstWorker() == sub.Worker }) ||
			slices.ContainsFunc(sub.After, func(id string) bool { return allowed[id] })
		if !allowed[sub.ID] {
			return fmt.Sprintf("subtask %q: you may not reassign failed work, so %s gets none while %q stands failed", sub.ID, sub.Worker, standing[0].ID)
		}
	}
	return ""
}

// repeat finds a subtask of the plan with the same worker, brief and inputs as
// one that has run in this turn or comes before it in the plan. The first retry
// of a failure is no repeat, since its brief has the error in it.
func (s State) repeat(plan []Subtask) (again, original string) {
	first, all := len(s.Subtasks)-len(s.Current()), slices.Concat(s.Subtasks, plan)
	for i := len(s.Subtasks); i < len(all); i++ {
		failures := 0
		for j := first; j < i; j++ {
			a, b := all[j], all[i]
			if a.Status == Skipped || a.firstWorker() != b.Worker || !sameText(a.Goal, b.Goal) ||
				!sameText(a.Constraints, b.Constraints) || !sameText(a.Expect, b.Expect) || !sameInputs(all, j, i) {
				continue
			}
			if failures++; a.Status != Failed || failures > 1 {
				return b.ID, a.ID
			}
		}
	}
	return "", ""
}

// sameInputs compares what two subtasks depend on: finished work by its report, whatever its ID.
func sameInputs(all []Subtask, i, j int) bool {
	covers := func(i, j int) bool {
		return !slices.ContainsFunc(all[i].After, func(id string) bool {
			a := lastWithID(all[:i], id)
			return !slices.ContainsFunc(all[j].After, func(id string) bool {
				b := lastWithID(all[:j], id)
				return a == b || a >= 0 && b >= 0 && all[a].Status == Done && all[b].Status == Done && sameReport(all[a].Report, all[b].Report)
			})
		})
	}
	return covers(i, j) && covers(j, i)
}

func sameReport(a, b Report) bool {
	return a.Output == b.Output && a.Summary == b.Summary && slices.Equal(a.Evidence, b.Evidence) &&
		slices.EqualFunc(a.Files, b.Files, func(a, b File) bool { return a.Name == b.Name && bytes.Equal(a.Data, b.Data) })
}
