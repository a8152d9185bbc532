package graphtest_test

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"strings"
	"testing"

	"github.com/reeve-go/reeve/graph"
	"github.com/reeve-go/reeve/graph/graphtest"
)

// verdict stands in for a test, to see why FailEveryWrite fails it.
type verdict struct {
	testing.TB
	failure string
}

func (v *verdict) Fatalf(format string, args ...any) {
	v.failure = fmt.Sprintf(format, args...)
	runtime.Goexit()
}

func failureOf(t *testing.T, newTrial func() graphtest.Trial[Ticket]) string {
	v, done := &verdict{TB: t}, make(chan struct{})
	go func() {
		defer close(done)
		graphtest.FailEveryWrite(v, newTrial)
	}()
	<-done
	return v.failure
}

func TestFindsACallMadeOutsideDo(t *testing.T) {
	failure := failureOf(t, func() graphtest.Trial[Ticket] {
		balance := 1000
		return graphtest.Trial[Ticket]{Compile: compile(func(_ context.Context, s *Ticket) error {
			balance -= 100
			s.Cents = balance
			return nil
		})}
	})
	if !strings.Contains(failure, "dying just before write 2") || !strings.Contains(failure, "800") {
		t.Errorf("failure = %q", failure)
	}
}

func TestFindsACallThatIgnoresItsKey(t *testing.T) {
	failure := failureOf(t, func() graphtest.Trial[Ticket] {
		calls := 0
		return graphtest.Trial[Ticket]{
			Compile: compile(func(ctx context.Context, _ *Ticket) error {
				_, err := graph.Do(ctx, "pay", func(context.Context) (bool, error) { calls++; return true, nil })
				return err
			}),
			Check: func(graph.Run[Ticket]) error {
				if calls != 1 {
					return fmt.Errorf("paid %d times", calls)
				}
				return nil
			},
		}
	})
	if !strings.Contains(failure, "paid 2 times") {
		t.Errorf("failure = %q", failure)
	}
}

func TestSaysWhenAQuestionHasNoAnswer(t *testing.T) {
	failure := failureOf(t, func() graphtest.Trial[Ticket] {
		return graphtest.Trial[Ticket]{Compile: compile(gateway{}.refund)}
	})
	if !strings.Contains(failure, `asks "approve-refund"`) {
		t.Errorf("failure = %q", failure)
	}
}

func TestRunNode(t *testing.T) {
	result, err := graphtest.RunNode(t.Context(), gateway{}.refund, Ticket{Cents: 5})
	if err != nil || result.Status != graph.Paused || len(result.Questions) != 1 {
		t.Errorf("with no answer: %+v, %v", result, err)
	}
	_, err = graphtest.RunNode(t.Context(), gateway{}.refund, Ticket{},
		graphtest.Answer(approve, false), graphtest.Answer(approve, true))
	if err == nil || !strings.Contains(err.Error(), "never asked") {
		t.Errorf("with an answer too many: %v", err)
	}
	broken := errors.New("broken")
	_, err = graphtest.RunNode(t.Context(), func(context.Context, *Ticket) error { return broken }, Ticket{})
	if !errors.Is(err, broken) {
		t.Errorf("with a failing node: %v", err)
	}
}
