package main

import (
	"fmt"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"
)

// scale multiplies the size of the work.
type scale float64

func (s scale) of(n int) int { return max(1, int(float64(n)*float64(s))) }

// steps is of, made odd: a loop begins and ends at its supervisor.
func (s scale) steps(n int) int { return s.of(n) | 1 }

const supervisor = "supervisor"

var (
	loopNodes = []string{supervisor, "a", "b", "c"}
	workers   = loopNodes[1:]
)

// loop is runs in which a supervisor hands off to three workers in turn.
// langgraph/run.js does the same in JavaScript.
type loop struct {
	Runs     int  `json:"runs"`
	Steps    int  `json:"steps"`
	Together bool `json:"together"` // the runs go at once, not one after another
	// MessageSize is the bytes that each step appends to the state's log.
	MessageSize int `json:"message_size"`
	window      int // if set, the log keeps only this many messages
}

type loopState struct {
	N    int      `json:"n"`
	Next string   `json:"next"`
	Sum  int      `json:"sum"` // differs if the wrong workers ran
	Log  []string `json:"log,omitempty"`
}

func (l loop) totalSteps() int { return l.Runs * l.Steps }

func (l loop) atOnce() int {
	if l.Together {
		return l.Runs
	}
	return 1
}

// act is the body of every node, given its index in loopNodes.
func (l loop) act(s *loopState, node int) {
	if node == 0 {
		s.Next = workers[s.N/2%len(workers)]
	}
	if l.MessageSize > 0 {
		s.Log = append(s.Log, l.message(s.N))
	}
	if l.window > 0 && len(s.Log) > l.window {
		s.Log = s.Log[1:]
	}
	s.Sum += node
	s.N++
}

func (l loop) message(n int) string {
	return strings.Repeat(fmt.Sprintf("%07d ", n), l.MessageSize/8)
}

// check compares a final state with what no engine at all would give.
func (l loop) check(got loopState) error {
	var want loopState
	l.act(&want, 0)
	for want.N < l.Steps {
		l.act(&want, slices.Index(loopNodes, want.Next))
		l.act(&want, 0)
	}
	if got.N != want.N || got.Sum != want.Sum || got.Next != want.Next || !slices.Equal(got.Log, want.Log) {
		return fmt.Errorf("wrong result: %d steps, sum %d, next %q and %d messages; want %d, %d, %q and %d in order",
			got.N, got.Sum, got.Next, len(got.Log), want.N, want.Sum, want.Next, len(want.Log))
	}
	return nil
}

// measure times run for each of the loop's runs, then checks their results.
func (l loop) measure(t *trial, run func(id string) (loopState, error)) error {
	results := make([]loopState, l.Runs)
	err := t.time(l.totalSteps(), func() error {
		return forEach(l.Runs, l.atOnce(), func(i int) (err error) {
			results[i], err = run(runID(i))
			return err
		})
	})
	if err != nil {
		return err
	}
	return l.checkAll(results)
}

func (l loop) checkAll(results []loopState) error {
	if err := expect("results", len(results), l.Runs); err != nil {
		return err
	}
	return forEach(l.Runs, 1, func(i int) error { return l.check(results[i]) })
}

// fanOut is a number of tasks that each double their index, and a join that sums them.
type fanOut int

func double(i int) int { return 2 * i }

// measure times run, then checks the sum that it returns.
func (f fanOut) measure(t *trial, run func() (sum int, err error)) error {
	var sum int
	err := t.time(int(f), func() (err error) {
		sum, err = run()
		return err
	})
	if err != nil {
		return err
	}
	return f.check(sum)
}

func (f fanOut) check(sum int) error { return expect("as the sum", sum, int(f*(f-1))) }

func expect(what string, got, want int) error {
	if got != want {
		return fmt.Errorf("wrong result: %d %s, want %d", got, what, want)
	}
	return nil
}

func runID(i int) string { return fmt.Sprint("run-", i) }

// forEach calls fn for 0 to n-1, from atOnce goroutines.
func forEach(n, atOnce int, fn func(i int) error) error {
	var group errgroup.Group
	for first := range atOnce {
		group.Go(func() error {
			for i := first; i < n; i += atOnce {
				if err := fn(i); err != nil {
					return err
				}
			}
			return nil
		})
	}
	return group.Wait()
}
