package graph

import (
	"context"
	"fmt"
	"maps"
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

// pool runs the tasks of a parallel step on a bounded number of goroutines. Its
// fields are guarded by the owner's mu.
type pool struct {
	ctx     context.Context
	nest    *nest
	runTask func(context.Context, int) (bool, error)
	limit   int

	order
	ready []int
	// waiting holds the paused tasks, which an answer makes ready again.
	waiting       []int
	workers, busy int
	errs          map[int]error
	idle          chan struct{}
}

// runPool returns once no task can go further, with the failures in task order.
func runPool(ctx context.Context, n *nest, limit int, runTask func(context.Context, int) (bool, error)) []error {
	r := n.run
	p := &pool{ctx: ctx, nest: n, runTask: runTask, limit: limit, errs: map[int]error{}, idle: make(chan struct{})}
	r.mu.Lock()
	var err error
	if p.order, _, err = orderOf(n.frame.Tasks); err != nil {
		r.mu.Unlock()
		return []error{fmt.Errorf("%w: %w", ErrDamaged, err)}
	}
	n.keys = p.keys
	for i := range n.frame.Tasks {
		if task := &n.frame.Tasks[i]; task.Status == record.Paused {
			p.waiting = append(p.waiting, i)
		} else if runnable(task) && p.waitsFor[i] == 0 {
			p.ready = append(p.ready, i)
		}
	}
	if r.pools == nil {
		r.pools = map[*pool]struct{}{}
	}
	r.pools[p] = struct{}{}
	p.staff()
	r.mu.Unlock()

	<-p.idle
	var errs []error
	for _, index := range slices.Sorted(maps.Keys(p.errs)) {
		errs = append(errs, p.errs[index])
	}
	return errs
}

// staff starts a worker for each ready task that has none, or ends an idle pool.
func (p *pool) staff() {
	if p.ctx.Err() != nil {
		p.ready = nil
	}
	for ; p.workers < min(p.limit, p.busy+len(p.ready)); p.workers++ {
		go p.work()
	}
	if p.workers == 0 {
		delete(p.nest.run.pools, p)
		close(p.idle)
	}
}

func (p *pool) work() {
	mu := &p.nest.run.mu
	current := -1
	defer func() {
		if current >= 0 { // a node ended the goroutine
			mu.Lock()
			p.busy--
			p.errs[current] = &NodeError{Node: p.nest.frame.Tasks[current].Node, Err: errGoexit}
		}
		p.workers--
		p.staff()
		mu.Unlock()
	}()
	mu.Lock()
	for len(p.ready) > 0 && p.ctx.Err() == nil {
		current, p.ready = p.ready[0], p.ready[1:]
		p.busy++
		mu.Unlock()
		finished, err := p.runTask(p.ctx, current)
		mu.Lock()
		p.busy--
		switch {
		case finished:
			p.ready = p.finish(current, p.ready)
		case err != nil:
			p.errs[current] = err
		case p.nest.frame.Tasks[current].Status == record.Paused:
			p.waiting = append(p.waiting, current)
		default: // answered while its pause was being stored
			p.ready = append(p.ready, current)
		}
		current = -1
		p.staff()
	}
}

// restartAnswered takes up the paused tasks that an answer has freed.
func (p *pool) restartAnswered() {
	p.waiting = slices.DeleteFunc(p.waiting, func(index int) bool {
		freed := p.nest.frame.Tasks[index].Status == record.Pending
		if freed {
			p.ready = append(p.ready, index)
		}
		return freed
	})
	p.staff()
}
