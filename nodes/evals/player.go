package evals

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"go/token"
	"reflect"
	"slices"
	"sync"

	"github.com/reeve-go/reeve/graph"
	"github.com/reeve-go/reeve/internal/budget"
	"github.com/reeve-go/reeve/internal/effectname"
	"github.com/reeve-go/reeve/nodes"
)

// player answers a replay's effects from a recording.
type player struct {
	mu sync.Mutex
	*recording
	// diverge ends the replay. The first cause is the one that is reported.
	diverge context.CancelCauseFunc
}

// result lets an effect run only if that is the way to the model calls inside it.
func (p *player) result(ctx context.Context, name string, result reflect.Type) (json.RawMessage, error) {
	path, label := graph.TaskPath(ctx), labelOf(name)
	_, isModel := effectname.Model(label)
	_, isTool := effectname.Tool(label)
	p.mu.Lock()
	defer p.mu.Unlock()
	e := p.take(path + "/" + name)
	switch {
	case e != nil && (isModel || isTool || e.failedTry):
	case !isModel && !isTool && isMachinery(result):
		return nil, nil
	case e == nil:
		return nil, graph.Permanent(p.unrecorded(path, label))
	case slices.ContainsFunc(e.inner, (*effect).callsModel):
		return nil, nil
	}
	spend(ctx, e)
	for _, inner := range e.inner {
		if !inner.used {
			spend(ctx, inner)
		}
	}
	return e.value, nil
}

func (p *player) take(place string) *effect {
	for len(p.byPlace[place]) > 0 {
		e := p.byPlace[place][0]
		if p.byPlace[place] = p.byPlace[place][1:]; !e.used {
			e.used = true
			return e
		}
	}
	return nil
}

// spend moves the meters as the call did, so that budgets run out where they did.
func spend(ctx context.Context, e *effect) {
	e.used = true
	for meter, n := range e.spend {
		graph.Spend(ctx, meter, n)
	}
}

// isMachinery reports whether an effect is one of a team's own, such as its routing
// or a budget check. No other can have a result of a type that is private to them.
func isMachinery(result reflect.Type) bool {
	if result.Kind() == reflect.Slice {
		result = result.Elem()
	}
	return result.PkgPath() == reflect.TypeFor[budget.Stop]().PkgPath() ||
		result.PkgPath() == reflect.TypeFor[nodes.Team]().PkgPath() && !token.IsExported(result.Name())
}

// unrecorded returns the error for a call that the stored run has no result for.
func (p *player) unrecorded(path, label string) error {
	if cause, ok := p.rescued[path]; ok { // A call that fails leaves no record.
		return errors.New(cause)
	}
	err := fmt.Errorf("task %q makes %s, for which the stored run has no result", path, describe(label))
	agent, isModel := effectname.Model(label)
	nth := 0
	for _, e := range p.effects {
		if by, ok := effectname.Model(e.label); isModel && ok && by == agent && e.path == path {
			if nth++; !e.used {
				err = fmt.Errorf("step %d, task %q: request %d of %q to its model has changed; look at its instructions, its tools and its messages",
					e.step, path, nth, agent)
				break
			}
		}
	}
	p.diverge(err)
	return err
}

// unmade returns an error for the first call of the stored run that the replay left out.
func (p *player) unmade() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, e := range p.effects {
		if _, isTool := effectname.Tool(e.label); !e.used && (isTool || e.callsModel()) {
			return fmt.Errorf("step %d: task %q no longer makes %s", e.step, e.path, describe(e.label))
		}
	}
	return nil
}

func describe(label string) string {
	if agent, ok := effectname.Model(label); ok {
		return fmt.Sprintf("a request of %q to its model", agent)
	}
	if tool, ok := effectname.Tool(label); ok {
		return fmt.Sprintf("a call of the tool %q", tool)
	}
	return fmt.Sprintf("the effect %q", label)
}
