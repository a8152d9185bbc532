package dispatch

import (
	"maps"
	"sync"
	"time"
)

const (
	firstDelay = 100 * time.Millisecond
	maxDelay   = 30 * time.Second
)

type backoff struct {
	delay time.Duration
	until time.Time
}

func (b *backoff) extend() {
	b.delay = min(max(2*b.delay, firstDelay), maxDelay)
	b.until = time.Now().Add(b.delay)
}

type runKey struct {
	graph  string
	serial int64
}

func (r Run) key() runKey { return runKey{r.Graph, r.Serial} }

type attempt struct {
	backoff
	run    Run
	failed bool
}

// repeats reports whether trying run is likely to go as this attempt did. A new
// message, which may be a cancel, is always worth a try.
func (a attempt) repeats(run Run) bool {
	return a.run.Posted == run.Posted && (a.failed || a.run.Next == run.Next)
}

// attempts remembers the latest attempt at each run. It holds back a run that is
// still due afterwards, whether or not there was an error, so nothing can spin.
type attempts struct {
	mu     sync.Mutex
	latest map[runKey]attempt
}

func (as *attempts) note(run Run, failed bool) {
	as.mu.Lock()
	defer as.mu.Unlock()
	next := attempt{run: run, failed: failed}
	if last := as.latest[run.key()]; last.repeats(run) {
		next.backoff = last.backoff
	}
	next.extend()
	if as.latest == nil {
		as.latest = map[runKey]attempt{}
	}
	as.latest[run.key()] = next
}

// notBefore returns when a run may next be tried.
func (as *attempts) notBefore(run Run) time.Time {
	as.mu.Lock()
	defer as.mu.Unlock()
	if last := as.latest[run.key()]; last.repeats(run) {
		return last.until
	}
	return time.Time{}
}

// forget drops the attempts that nobody has followed up for as long as they held.
func (as *attempts) forget(now time.Time) {
	as.mu.Lock()
	defer as.mu.Unlock()
	maps.DeleteFunc(as.latest, func(_ runKey, a attempt) bool { return now.Sub(a.until) > a.delay+time.Second })
}
