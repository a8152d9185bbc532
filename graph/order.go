package graph

import (
	"fmt"
	"slices"

	"github.com/reeve-go/reeve/internal/record"
)

// order is the After relation among a step's tasks, by index.
type order struct {
	keys map[string]int
	// waitsFor counts the unfinished tasks that each comes after.
	waitsFor   []int
	dependants map[int][]int
}

// orderOf returns the order of the tasks, or the first task whose keys are wrong.
func orderOf(tasks []record.Task) (o order, culprit int, err error) {
	o = order{keys: map[string]int{}, waitsFor: make([]int, len(tasks)), dependants: map[int][]int{}}
	for i := range tasks {
		if key := tasks[i].Key; key != "" {
			if _, taken := o.keys[key]; taken {
				return o, i, fmt.Errorf("two tasks of one step have the key %q", key)
			}
			o.keys[key] = i
		}
	}
	for i := range tasks {
		for _, key := range tasks[i].After {
			before, known := o.keys[key]
			if !known {
				return o, i, fmt.Errorf("a task of %q comes after the unknown key %q; After names tasks sent in the same step",
					tasks[i].Node, key)
			}
			if tasks[before].Status != record.Done {
				o.waitsFor[i]++
				o.dependants[before] = append(o.dependants[before], i)
			}
		}
	}
	return o, 0, nil
}

// finish adds the tasks that waited only for this one to ready.
func (o *order) finish(task int, ready []int) []int {
	for _, dependant := range o.dependants[task] {
		if o.waitsFor[dependant]--; o.waitsFor[dependant] == 0 {
			ready = append(ready, dependant)
		}
	}
	return ready
}

// checkOrder plays the tasks through, to find those that could never start.
func checkOrder(tasks []record.Task) (culprit int, err error) {
	o, culprit, err := orderOf(tasks)
	if err != nil {
		return culprit, err
	}
	var ready []int
	for i, count := range o.waitsFor {
		if count == 0 {
			ready = append(ready, i)
		}
	}
	for i := 0; i < len(ready); i++ {
		ready = o.finish(ready[i], ready)
	}
	var stuck []string
	for i, count := range slices.Backward(o.waitsFor) {
		if count > 0 {
			culprit, stuck = i, append(stuck, tasks[i].Key)
		}
	}
	if len(stuck) == 0 {
		return 0, nil
	}
	slices.Reverse(stuck)
	return culprit, fmt.Errorf("a cycle in After holds up the tasks %q", stuck[:min(len(stuck), maxReportedErrors)])
}
