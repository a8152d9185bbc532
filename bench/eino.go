package main

import (
	"bytes"
	"context"
	"errors"
	"strconv"
	"sync"
	"sync/atomic"

	"github.com/cloudwego/eino/compose"
	"github.com/cloudwego/eino/schema"
	bolt "go.etcd.io/bbolt"
)

var registerEinoState = sync.OnceFunc(func() { schema.RegisterName[*loopState]("loop_state") })

// compileEinoLoop passes the state along the edges by pointer, eino's cheapest way.
func compileEinoLoop(ctx context.Context, work loop, opts ...compose.GraphCompileOption) (compose.Runnable[*loopState, *loopState], error) {
	g := compose.NewGraph[*loopState, *loopState]()
	var errs []error
	for node, name := range loopNodes {
		errs = append(errs, g.AddLambdaNode(name, compose.InvokableLambda(func(_ context.Context, s *loopState) (*loopState, error) {
			work.act(s, node)
			return s, nil
		})))
	}
	targets := map[string]bool{compose.END: true}
	for _, name := range workers {
		targets[name] = true
		errs = append(errs, g.AddEdge(name, supervisor))
	}
	route := func(_ context.Context, s *loopState) (string, error) {
		if s.N >= work.Steps {
			return compose.END, nil
		}
		return s.Next, nil
	}
	errs = append(errs, g.AddEdge(compose.START, supervisor), g.AddBranch(supervisor, compose.NewGraphBranch(route, targets)))
	if err := errors.Join(errs...); err != nil {
		return nil, err
	}
	return g.Compile(ctx, append(opts, compose.WithMaxRunSteps(work.Steps+1))...)
}

func einoUnstoredLoop(work loop) measureFunc {
	return func(ctx context.Context, t *trial) error {
		g, err := compileEinoLoop(ctx, work)
		if err != nil {
			return err
		}
		return work.measure(t, func(string) (loopState, error) {
			s, err := g.Invoke(ctx, &loopState{})
			if err != nil {
				return loopState{}, err
			}
			return *s, nil
		})
	}
}

// einoStoredLoop interrupts after each node, since eino saves only at an interrupt.
func einoStoredLoop(work loop) measureFunc {
	return func(ctx context.Context, t *trial) (err error) {
		registerEinoState()
		db, err := openRawBolt(t.storePath(), work.Together)
		if err != nil {
			return err
		}
		defer closeInto(&err, db)
		store := &einoStore{db: db}
		g, err := compileEinoLoop(ctx, work, compose.WithCheckPointStore(store), compose.WithInterruptAfterNodes(loopNodes))
		if err != nil {
			return err
		}
		err = work.measure(t, func(id string) (loopState, error) {
			for {
				s, err := g.Invoke(ctx, &loopState{}, compose.WithCheckPointID(id))
				if err == nil {
					return *s, nil
				}
				if _, interrupted := compose.ExtractInterruptInfo(err); !interrupted {
					return loopState{}, err
				}
			}
		})
		if err != nil {
			return err
		}
		// The step that ends a run is not interrupted.
		return expect("checkpoints", int(store.writes.Load()), work.totalSteps()-work.Runs)
	}
}

// einoStore lends eino, which has no store of its own, the floor's. It keeps
// only the newest checkpoint of a run.
type einoStore struct {
	db     *rawBolt
	writes atomic.Int64
}

func (s *einoStore) Get(_ context.Context, id string) (data []byte, found bool, err error) {
	err = s.db.View(func(tx *bolt.Tx) error {
		data = bytes.Clone(tx.Bucket(rawBucket).Get([]byte(id)))
		return nil
	})
	return data, data != nil, err
}

func (s *einoStore) Set(_ context.Context, id string, data []byte) error {
	s.writes.Add(1)
	return s.db.write(func(b *bolt.Bucket) error { return b.Put([]byte(id), data) })
}

// einoFanOut has a node for each task, since eino cannot send. Compiling is not timed.
func einoFanOut(work fanOut) measureFunc {
	return func(ctx context.Context, t *trial) error {
		g := compose.NewGraph[int, int]()
		errs := []error{g.AddLambdaNode("join", compose.InvokableLambda(func(_ context.Context, outputs map[string]any) (sum int, _ error) {
			for _, out := range outputs {
				sum += out.(int)
			}
			return sum, nil
		})), g.AddEdge("join", compose.END)}
		for i := range int(work) {
			name := strconv.Itoa(i)
			task := compose.InvokableLambda(func(context.Context, int) (int, error) { return double(i), nil })
			errs = append(errs, g.AddLambdaNode(name, task, compose.WithOutputKey(name)),
				g.AddEdge(compose.START, name), g.AddEdge(name, "join"))
		}
		if err := errors.Join(errs...); err != nil {
			return err
		}
		compiled, err := g.Compile(ctx)
		if err != nil {
			return err
		}
		// Compiling takes so long that there may be one sample, which should not be a cold one.
		if _, err := compiled.Invoke(ctx, 0); err != nil {
			return err
		}
		return work.measure(t, func() (int, error) { return compiled.Invoke(ctx, 0) })
	}
}
