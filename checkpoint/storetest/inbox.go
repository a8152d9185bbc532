package storetest

import (
	"time"

	"github.com/reeve-go/reeve/checkpoint"
)

func inbox(s *suite) {
	lease := s.create("run", batch(0, "a"))
	post := func(after int64, m string) error { return s.store.Post(s.Context(), "run", after, []byte(m)) }
	s.ok(post(0, "one"))
	s.refused("the same Post again", post(0, "one"), checkpoint.ErrSequence)
	s.refused("a Post too far ahead", post(2, "three"), checkpoint.ErrSequence)
	s.ok(post(checkpoint.Any, "two"))
	s.ok(post(2, "three"))
	s.wantInbox("run", 0, "one", "two", "three")

	equal(s, "Posted from Append", s.append(lease, acking(batch(1, "b"), 2)), 3)
	s.wantInbox("run", 2, "three")
	s.append(lease, acking(batch(2, "c"), 1))
	s.wantInbox("run", 2, "three")
	s.append(lease, acking(batch(3, "d"), 99)) // cannot acknowledge what is yet to come
	s.release(lease)
	s.ok(post(3, "four"))
	s.wantInbox("run", 3, "four")
}

func releaseNeedsAnEmptyInbox(s *suite) {
	lease := s.create("run", batch(0, "a"))
	s.post("run", "m")
	equal(s, "Posted from Append", s.append(lease, releasing(batch(1, "b"), "paused", time.Time{})), 1)
	if info := s.info("run"); !info.Leased || info.Status != "paused" {
		s.Errorf("with a message unseen, the batch must land and the lease stay: %+v", info)
	}
	s.append(lease, acking(releasing(batch(2, "c"), "done", time.Time{}), 1))
	s.wantLost(lease, 3)
}

// watch returns a channel that holds a value once notify has been called.
func (s *suite) watch(id string) (heard chan struct{}, stop func()) {
	heard = make(chan struct{}, 1)
	stop = s.store.Watch(id, func() {
		select {
		case heard <- struct{}{}:
		default:
		}
	})
	s.Cleanup(stop) // a second stop is harmless
	return heard, stop
}

// wantHeard repeats act until every channel has heard it, since hints may be lost.
func (s *suite) wantHeard(what string, act func(), channels ...chan struct{}) {
	s.Helper()
	for _, heard := range channels {
		select {
		case <-heard:
		default:
		}
	}
	for deadline := time.Now().Add(patience); len(channels) > 0; {
		if time.Now().After(deadline) {
			s.Fatalf("no call after %s", what)
		}
		act()
		select {
		case <-channels[0]:
			channels = channels[1:]
		case <-time.After(100 * time.Millisecond):
		}
	}
}

func watchHearsPosts(s *suite) {
	s.create("run", batch(0, "a"))
	post := func() { s.post("run", "m") }
	first, stop := s.watch("run")
	other, _ := s.watch("run")
	all, _ := s.watch("")
	s.wantHeard("Post", post, first, other, all)

	stop()
	select {
	case <-first:
	default:
	}
	s.wantHeard("Post, once another watcher had stopped", post, other, all)
	equal(s, "calls after stop", len(first), 0)
}

func watchHearsDueRuns(s *suite) {
	past, n := time.Unix(1, 0), int64(0)
	heard, _ := s.watch("")
	s.wantHeard("Create of a due run", func() {
		n++
		s.create(counted(n, n+1)[0], releasing(batch(0, "a"), "running", past))
	}, heard)
	s.wantHeard("Release of a due run", func() { s.release(s.acquire("1")) }, heard)
	s.wantHeard("a batch that leaves a run due", func() {
		s.append(s.acquire("1"), releasing(batch(s.info("1").Next, "b"), "running", past))
	}, heard)
}
