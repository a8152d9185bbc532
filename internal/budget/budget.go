// Package budget holds work to limits that are built on a run's meters. A
// context carries the accounts that spending is charged to and the limits in
// force, so both reach into nested and parallel tasks.
package budget

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/reeve-go/reeve/graph"
)

// Kind is what a budget counts. It also names the meters.
type Kind string

// The kinds of budget.
const (
	Delegations Kind = "delegations"
	Tokens      Kind = "tokens"
	// Cost is in billionths of the currency that prices are given in.
	Cost Kind = "cost_nanos"
	// Time is in milliseconds of the wall clock during which any task works.
	Time Kind = "working_ms"
)

var allKinds = []Kind{Delegations, Tokens, Cost, Time}

// Amounts has a number for each kind.
type Amounts map[Kind]int64

// Baseline is where an account's meters stood when some work began. Meters never reset.
type Baseline struct {
	Spent  Amounts `json:"spent,omitempty"`
	Raises Amounts `json:"raises,omitempty"`
}

// Limit bounds what the innermost account spends from a baseline on.
type Limit struct {
	// Max leaves a kind unlimited if it has no positive amount.
	Max   Amounts
	Since Baseline
	// Raise, if set, asks whether a spent budget may grow to proposed.
	Raise func(ctx context.Context, stop Stop, proposed int64) (bool, error)
}

// account names a set of meters.
type account struct {
	name      string
	outermost bool
}

func (a account) meter(k Kind) string { return string(k) + "@" + a.name }

func (a account) raises(k Kind) string { return "raises:" + a.meter(k) }

// charged is the part of the run's tokens that went through [Spend]. The rest came
// straight from graph.Spend and has no owner, so every outermost account bears it.
const charged = "tokens@any"

func (a account) spent(ctx context.Context, k Kind) int64 {
	n := graph.Spent(ctx, a.meter(k))
	if a.outermost && k == Tokens {
		// Spend adds to these in the other order, so one under way is never taken for a stray.
		all := graph.Spent(ctx, string(Tokens))
		n += max(all-graph.Spent(ctx, charged), 0)
	}
	return n
}

// level is a Limit in force in one task.
type level struct {
	Limit
	account account
	// This task's clock: the time meter as the task found it, and when that was.
	found int64
	began time.Time
}

type scope struct {
	accounts []account // Outermost first.
	levels   []level
	// mu makes reading a meter and then spending on it one action.
	mu *sync.Mutex
}

type scopeKey struct{}

func scopeOf(ctx context.Context) scope {
	s, _ := ctx.Value(scopeKey{}).(scope)
	return s
}

func (s scope) account() account { return s.accounts[len(s.accounts)-1] }

// Open adds an account that spending under ctx is charged to as well. [Mark] and
// [Enter] need one. Only work that shares a limit may hold a name at once.
func Open(ctx context.Context, name string) context.Context {
	s := scopeOf(ctx)
	s.accounts = append(slices.Clip(s.accounts), account{name, len(s.accounts) == 0})
	return context.WithValue(ctx, scopeKey{}, s)
}

// Enter puts l in force under ctx. Tasks that share a limit must pass the same mu.
func Enter(ctx context.Context, l Limit, mu *sync.Mutex) context.Context {
	s := scopeOf(ctx)
	if s.mu == nil {
		s.mu = mu
	}
	a := s.account()
	s.levels = append(slices.Clip(s.levels), level{l, a, graph.Spent(ctx, a.meter(Time)), time.Now()})
	return context.WithValue(ctx, scopeKey{}, s)
}

// Depth counts the limits in force. A [Stop] with a lower Level comes from one of them.
func Depth(ctx context.Context) int { return len(scopeOf(ctx).levels) }

// Mark reads the innermost account. Record the result, since a replay would read more.
func Mark(ctx context.Context) Baseline {
	a, b := scopeOf(ctx).account(), Baseline{Amounts{}, Amounts{}}
	for _, k := range allKinds {
		if n := a.spent(ctx, k); n != 0 {
			b.Spent[k] = n
		}
		if n := graph.Spent(ctx, a.raises(k)); n != 0 {
			b.Raises[k] = n
		}
	}
	return b
}

// Spend charges n to the run's meter and to every account.
func Spend(ctx context.Context, k Kind, n int64) {
	if n == 0 {
		return
	}
	if k == Tokens {
		graph.Spend(ctx, charged, n)
	}
	graph.Spend(ctx, string(k), n)
	for _, a := range scopeOf(ctx).accounts {
		graph.Spend(ctx, a.meter(k), n)
	}
}

// Standing returns what has been used of the innermost limit, and that limit with its raises.
func Standing(ctx context.Context, k Kind) (used, limit int64) {
	levels := scopeOf(ctx).levels
	return levels[len(levels)-1].standing(ctx, k)
}

func (l level) standing(ctx context.Context, k Kind) (used, limit int64) {
	spent := l.account.spent(ctx, k)
	if k == Time {
		spent = max(spent, l.clock())
	}
	raises := graph.Spent(ctx, l.account.raises(k)) - l.Since.Raises[k]
	return max(spent-l.Since.Spent[k], 0), max(l.Max[k], 0) * (1 + raises)
}

func (l level) clock() int64 { return l.found + time.Since(l.began).Milliseconds() }

// Tick brings the time meters up to this task's clock. Each task only tops them
// up, so parallel work counts once, and a pause, when no task runs, not at all.
func Tick(ctx context.Context) {
	s := scopeOf(ctx)
	for _, l := range s.levels {
		if l.Max[Time] != 0 {
			s.topUp(ctx, l.account.meter(Time), l.clock())
		}
	}
}

func (s scope) topUp(ctx context.Context, meter string, to int64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if short := to - graph.Spent(ctx, meter); short > 0 {
		graph.Spend(ctx, meter, short)
	}
}
