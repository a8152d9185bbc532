package graphtest

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/reeve-go/reeve/checkpoint"
)

var errFault = errors.New("graphtest: the process died")

// fault kills the process at one write of a trial, counted over all its processes.
type fault struct {
	write int
	lands bool

	mu     sync.Mutex
	writes int
	struck bool
}

func (f *fault) String() string {
	if f.lands {
		return fmt.Sprintf("dying just after write %d", f.write)
	}
	return fmt.Sprintf("dying just before write %d", f.write)
}

// faultyStore is one process's view of the store. It writes nothing once dead.
type faultyStore struct {
	checkpoint.Store
	*fault
	dead bool
}

func (s *faultyStore) attempt(write func() error) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.dead {
		return errFault
	}
	if s.writes++; s.writes != s.write {
		return write()
	}
	s.dead, s.struck = true, true
	if s.lands {
		return errors.Join(errFault, write())
	}
	return errFault
}

func (s *faultyStore) Create(ctx context.Context, id, graph string, first checkpoint.Batch) (lease checkpoint.Lease, err error) {
	err = s.attempt(func() (err error) {
		lease, err = s.Store.Create(ctx, id, graph, first)
		return err
	})
	return lease, err
}

func (s *faultyStore) Append(ctx context.Context, lease checkpoint.Lease, batch checkpoint.Batch) (posted int64, err error) {
	err = s.attempt(func() (err error) {
		posted, err = s.Store.Append(ctx, lease, batch)
		return err
	})
	return posted, err
}

func (s *faultyStore) Post(ctx context.Context, id string, after int64, data []byte) error {
	return s.attempt(func() error { return s.Store.Post(ctx, id, after, data) })
}
