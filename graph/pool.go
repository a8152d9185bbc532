package graph

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/reeve-go/reeve/internal/record"
)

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
