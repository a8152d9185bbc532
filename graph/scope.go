package graph

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/reeve-go/reeve/internal/record"
)

type scopeKey struct{}

// scope is the context that user code gets: an attempt's, or that of a Do in it.
// Names are unique within one. Its maps are guarded by the owner's mu.
type scope struct {
	context.Context
	*attempt
	parent *scope
	// name is that of the Do, after those around it; empty for the attempt.
	name string
	// counts holds how often each name has been used, and active those in use.
	counts map[string]int
	active map[string]bool
	// failedCalls holds the input of each name's last call, if that failed.
	failedCalls map[string]json.RawMessage
	// spend is what a Do has spent, or what the whole attempt has and no Do has stored.
	spend map[string]int64
	// notes is kept only for a tracer.
	notes []Note
	// waiting says that a question or a nested run in this scope has to wait.
	waiting bool
}

// attempt is one call of a node or a router.
type attempt struct {
	scope
	nest *nest
	ref  record.Ref
	// origin and handovers tell this task from others at the same address.
	origin, handovers int
	generation        int
	number            int
	last              error
	// answered is the scope's count of answers when the attempt began.
	answered int
	hurried  bool

	// closed stops goroutines that outlive the attempt from recording anything.
	closed bool
	open   []string
	held   bool
	calls  *nestedCalls
}

// nestedCalls lets an attempt end the nested runs that it has not waited for.
type nestedCalls struct {
	running sync.WaitGroup
	cancel  []context.CancelFunc
	names   []string
}

func (s *scope) Value(key any) any {
	if key == (scopeKey{}) {
		return s
	}
	return s.Context.Value(key)
}

// scopeOf returns nil outside a run.
func scopeOf(ctx context.Context) *scope {
	s, _ := ctx.Value(scopeKey{}).(*scope)
	return s
}

// lock takes the owner's mu, unless the attempt has ended.
func (a *attempt) lock() bool {
	a.nest.run.mu.Lock()
	if a.closed {
		a.nest.run.mu.Unlock()
		return false
	}
	return true
}

func (a *attempt) unlock() { a.nest.run.mu.Unlock() }

// The methods from here to markWaiting need the lock.

func (a *attempt) task() *record.Task { return &a.nest.frame.Tasks[a.ref.Task] }

// stored returns what the task has recorded, which must not be changed.
func (a *attempt) stored() *record.Scope {
	if stored := a.nest.frame.Scope(a.ref); stored != nil {
		return stored
	}
	return &record.Scope{}
}

func (a *attempt) answeredMeanwhile() bool { return a.stored().Answered != a.answered }

// withdrawStale closes what earlier attempts left open and this one, which has
// paused, did not get to.
func (a *attempt) withdrawStale() error {
	waits := &record.Waits{Ref: a.ref, Questions: a.open}
	if a.calls != nil {
		waits.Calls = a.calls.names
	}
	if !a.stored().Changes(waits) {
		return nil
	}
	return a.nest.run.add(record.Record{At: a.nest.at, Waits: waits})
}

// claim returns the full name for the next use of a name, and reserves it.
func (s *scope) claim(name string) (string, error) {
	if !utf8.ValidString(name) {
		return "", Permanent(fmt.Errorf("graph: the name %q is not valid UTF-8", name))
	}
	if s.active[name] {
		return "", Permanent(fmt.Errorf("graph: the name %q is in use by a concurrent call in this task; "+
			"give each its own, or a resume could mix up their results", name))
	}
	if s.active == nil {
		s.active = map[string]bool{}
	}
	s.active[name] = true
	return s.qualify(escapeName(name), s.counts[name]), nil
}

// release ends a claim. After a failure the name's next use takes the same place;
// one that has paused keeps its place for when it goes on.
func (s *scope) release(name string, failed bool) {
	delete(s.active, name)
	if !failed {
		s.count(name)
	}
}

// count returns how often a name has been counted before.
func (s *scope) count(name string) int {
	if s.counts == nil {
		s.counts = map[string]int{}
	}
	s.counts[name]++
	return s.counts[name] - 1
}

// markWaiting keeps the attempt, and every Do around this point, from finishing.
func (s *scope) markWaiting() {
	for ; s != nil; s = s.parent {
		s.waiting = true
	}
}

func (s *scope) qualify(name string, repeat int) string {
	if repeat > 0 {
		name += "#" + strconv.Itoa(repeat)
	}
	if s.parent != nil {
		return s.name + "/" + name
	}
	return name
}

func escapeName(name string) string {
	if !strings.ContainsAny(name, "%/#") {
		return name
	}
	return strings.NewReplacer("%", "%25", "/", "%2F", "#", "%23").Replace(name)
}

// identify returns an ID for something in this task that is the same on every
// attempt, and like no other in any run.
func (a *attempt) identify(kind string, parts ...string) string {
	text := fmt.Appendf(nil, "%s %d %d %d %d %s", a.nest.key, a.origin, a.ref.Task, a.ref.Router, a.handovers, kind)
	for _, part := range parts {
		text = fmt.Appendf(text, " %d:%s", len(part), part)
	}
	sum := sha256.Sum256(text)
	return hex.EncodeToString(sum[:16])
}

// RunID returns the ID of the run that ctx belongs to, or "" outside one.
func RunID(ctx context.Context) string {
	if s := scopeOf(ctx); s != nil {
		return s.nest.run.id
	}
	return ""
}

// IdempotencyKey returns a key for the enclosing [Do], or else the task, that is
// the same on every retry and resume, and is never given to anything else, even
// in a fork or a later run with the same ID. Outside a run it returns "".
func IdempotencyKey(ctx context.Context) string {
	s := scopeOf(ctx)
	switch {
	case s == nil:
		return ""
	case s.parent == nil:
		return s.identify("task", strconv.Itoa(s.generation))
	}
	return s.identify("effect", s.name, strconv.Itoa(s.generation))
}

// Attempt returns the number of the task's attempt, from 1, and the error of the
// one before. A pause or a crash keeps both, the error as its text alone; a resume
// after the task has failed starts again from 1.
func Attempt(ctx context.Context) (n int, last error) {
	if s := scopeOf(ctx); s != nil {
		return s.number, s.last
	}
	return 1, nil
}

// Caught returns the failure whose error edge led to this task, as a [*NodeError],
// or several joined, or nil. Only the text of a cause is stored, so it matches no
// other error.
func Caught(ctx context.Context) error {
	s := scopeOf(ctx)
	if s == nil || !s.lock() {
		return nil
	}
	defer s.unlock()
	var errs []error
	for _, cause := range s.task().Causes {
		errs = append(errs, &NodeError{Node: cause.Node, Err: errors.New(cause.Error)})
	}
	if len(errs) == 1 {
		return errs[0]
	}
	return errors.Join(errs...)
}

// TaskPath returns the [Task.Path] of the task that ctx belongs to, or "" outside a
// run and once the task has ended.
func TaskPath(ctx context.Context) string {
	s := scopeOf(ctx)
	if s == nil || !s.lock() {
		return ""
	}
	defer s.unlock()
	return s.nest.run.facts.Path(s.nest.at, s.ref.Task)
}
