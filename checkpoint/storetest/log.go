package storetest

import (
	"context"
	"errors"
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/reeve-go/reeve/checkpoint"
)

func createDescribesTheRun(s *suite) {
	wake := time.Date(2031, 2, 3, 4, 5, 6, 123456789, time.FixedZone("", 3600))
	first := batch(0, "a", "b")
	first.Head = checkpoint.Head{Status: "odd status", Step: 7, Base: 1, Wake: wake}
	lease := s.create("run", first)
	equal(s, "the lease's ID", lease.ID, "run")
	got := s.info("run")
	if got.Serial <= 0 || time.Since(got.Created).Abs() > time.Hour || got.Updated.Before(got.Created) {
		s.Errorf("Serial, Created or Updated is wrong in %+v", got)
	}
	first.Head.Wake = wake.Truncate(time.Microsecond).UTC()
	equal(s, "Info", got, checkpoint.Info{
		ID: "run", Graph: "g", Head: first.Head, Next: 2, Leased: true,
		Serial: got.Serial, Created: got.Created, Updated: got.Updated,
	})
	s.wantLog("run", 0, "a", "b")
	s.wantInbox("run", 0)

	s.wantLost(s.create("released", releasing(batch(0, "a"), "done", time.Time{})), 1)
	if next := s.info("released"); next.Leased || !next.Wake.IsZero() || next.Serial <= got.Serial {
		s.Errorf("a later run, created released and with no Wake, is %+v", next)
	}
}

func createRefuses(s *suite) {
	create := func(id string, b checkpoint.Batch) error { return second(s.store.Create(s.Context(), id, "g", b)) }
	lease := s.create("run", batch(0, "a"))
	s.refused("the same Create", create("run", batch(0, "a")), checkpoint.ErrExists)
	s.release(lease)
	s.refused("another Create", create("run", batch(0, "b")), checkpoint.ErrExists)
	s.wantLog("run", 0, "a")
	s.refused("a first batch at 1", create("late", batch(1, "a")), checkpoint.ErrSequence)
	if create("empty", batch(0)) == nil {
		s.Error("Create took a batch without records")
	}
	for _, id := range []string{"", "a\x00b", "\xff", strings.Repeat("x", checkpoint.MaxIDLength+1)} {
		if create(id, batch(0, "a")) == nil {
			s.Errorf("Create took the ID %.20q", id)
		}
	}
	s.wantList(checkpoint.Query{}, "run")
}

func missingRunIsNotFound(s *suite) {
	s.create("run", batch(0, "a"))
	for _, id := range []string{"ru", "runs", "", "run\x00", "\xff"} {
		s.wantMissing(checkpoint.Lease{ID: id, Epoch: 1})
	}
}

func (s *suite) wantMissing(lease checkpoint.Lease) {
	s.Helper()
	ctx, id := s.Context(), lease.ID
	for method, err := range map[string]error{
		"Acquire": s.tryAcquire(id),
		"Info":    second(s.store.Info(ctx, id)),
		"Read":    second(s.store.Read(ctx, id, 0, 1)),
		"Post":    s.store.Post(ctx, id, checkpoint.Any, []byte("m")),
		"Inbox":   second(s.store.Inbox(ctx, id)),
		"Renew":   second(s.store.Renew(ctx, lease)),
		"Append":  s.tryAppend(lease, batch(1, "b")),
		"Trim":    s.store.Trim(ctx, lease, checkpoint.Record{}),
		"Delete":  s.store.Delete(ctx, lease),
	} {
		s.refused(fmt.Sprintf("%s of %q", method, id), err, checkpoint.ErrNotFound)
	}
	s.release(lease)
}

func appendReplacesTheHead(s *suite) {
	lease := s.create("run", batch(0, "0"))
	want, wake := s.info("run"), time.UnixMicro(1_900_000_000_000_001).UTC()
	for _, head := range []checkpoint.Head{
		{Status: "running", Step: 1},
		{Status: "running", Step: 1, Base: 2},
		{Status: "running", Step: math.MaxInt, Base: 2, Wake: wake},
		{Status: "paused", Step: 3, Base: 2, Wake: wake},
		{},
	} {
		b := batch(want.Next, counted(want.Next, want.Next+2)...)
		b.Head = head
		s.append(lease, b)
		got := s.info("run")
		if got.Updated.Before(want.Updated) {
			s.Errorf("Updated went back from %v to %v", want.Updated, got.Updated)
		}
		want.Head, want.Next, want.Updated = head, want.Next+2, got.Updated
		equal(s, "Info", got, want)
	}
	s.wantLog("run", 0, counted(0, want.Next)...)
}

func appendChecksTheSequence(s *suite) {
	lease := s.create("run", batch(0, "a"))
	s.append(lease, batch(1, "b", "c"))
	s.post("run", "m")
	before, otherHead := s.info("run"), batch(1, "b", "c")
	otherHead.Head.Status = "done"
	for name, b := range map[string]checkpoint.Batch{
		"a gap":                      batch(4, "e"),
		"a negative Seq":             batch(-1, "z"),
		"an older batch":             batch(0, "a"),
		"other records":              batch(1, "b", "x"),
		"the start of the last":      batch(1, "b"),
		"the end of the last":        {Seq: 2, Records: [][]byte{[]byte("c")}, Head: before.Head},
		"the last and more":          batch(1, "b", "c", "d"),
		"the last with another head": otherHead,
		"a gap that would release":   acking(releasing(batch(9, "j"), "done", time.Time{}), 1),
	} {
		s.refused(name, s.tryAppend(lease, b), checkpoint.ErrSequence)
	}
	if s.tryAppend(lease, batch(3)) == nil {
		s.Error("Append took a batch without records")
	}
	equal(s, "Info after the refusals", s.info("run"), before)
	s.wantLog("run", 0, "a", "b", "c")
}

func repeatedBatchWritesNothing(s *suite) {
	lease := s.create("run", batch(0, "a"))
	s.append(lease, batch(0, "a"))
	s.append(lease, batch(1, "b", "c"))
	s.post("run", "m")
	before := s.info("run")
	equal(s, "Posted from a repeat", s.append(lease, batch(1, "b", "c")), 1)
	equal(s, "Info after a repeat", s.info("run"), before)

	s.release(lease)
	s.refused("a repeat after Release", s.tryAppend(lease, batch(1, "b", "c")), checkpoint.ErrLeaseLost)
	lease = s.acquire("run")
	s.refused("a repeat under a new lease", s.tryAppend(lease, batch(1, "b", "c")), checkpoint.ErrSequence)

	last := acking(releasing(batch(3, "d"), "paused", time.Now()), 1)
	s.append(lease, last)
	s.append(lease, last) // although the batch itself ended the lease
	s.acquire("run")
	s.refused("a repeat after a takeover", s.tryAppend(lease, last), checkpoint.ErrLeaseLost)
	s.wantLog("run", 0, "a", "b", "c", "d")
}

// grow appends batches of one to three counted records until the log reaches end.
func (s *suite) grow(lease checkpoint.Lease, next, end int64) {
	s.Helper()
	for i := int64(0); next < end; i++ {
		stop := min(next+1+i%3, end)
		s.append(lease, batch(next, counted(next, stop)...))
		next = stop
	}
}

func readFromAnyPosition(s *suite) {
	const end = 150
	s.grow(s.create("run", batch(0, "0")), 1, end)
	limits := []int{1, 2, 7, 40, math.MaxInt}
	for from := int64(-1); from <= end+1; from++ {
		limit, start := limits[int(from+1)%len(limits)], max(from, 0)
		page, err := s.store.Read(s.Context(), "run", from, limit)
		s.ok(err)
		if len(page) > limit || (len(page) == 0) != (from >= end) {
			s.Fatalf("Read(%d, %d) of %d records returned %d", from, limit, end, len(page))
		}
		equal(s, "the page", s.texts(page, start), counted(start, min(end, start+int64(len(page)))))
	}
	page, err := s.store.Read(s.Context(), "run", math.MaxInt64, math.MaxInt)
	s.ok(err)
	equal(s, "records far past the end", len(page), 0)
}

func recordsAreOpaque(s *suite) {
	records := []string{"", "\x00\xff'\\\"{", strings.Repeat("big\x00", 5<<18), "after"}
	first := batch(0, records...)
	first.Records[0] = nil
	lease := s.create("run", first)
	s.append(lease, batch(4, records[:2]...))
	s.wantLog("run", 0, append(records, records[:2]...)...)
	s.ok(s.store.Post(s.Context(), "run", 0, nil))
	s.post("run", records[1])
	s.wantInbox("run", 0, records[:2]...)
}

func slicesAreNotShared(s *suite) {
	ctx := s.Context()
	lend := func(text string, use func([]byte) error) {
		buffer := []byte(text + "....")
		s.ok(use(buffer[:len(text)]))
		equal(s, "the caller's buffer", string(buffer), text+"....")
		clear(buffer)
	}
	var lease checkpoint.Lease
	lend("a", func(b []byte) (err error) {
		lease, err = s.store.Create(ctx, "run", "g", checkpoint.Batch{Records: [][]byte{b, b}})
		return err
	})
	lend("b", func(b []byte) error { return s.tryAppend(lease, checkpoint.Batch{Seq: 2, Records: [][]byte{b}}) })
	lend("m", func(b []byte) error { return s.store.Post(ctx, "run", 0, b) })
	lend("t", func(b []byte) error { return s.store.Trim(ctx, lease, checkpoint.Record{Data: b}) })

	log, err := s.store.Read(ctx, "run", 0, 3)
	s.ok(err)
	messages, err := s.store.Inbox(ctx, "run")
	s.ok(err)
	s.grow(lease, 3, 12)
	equal(s, "records read before later writes", s.texts(log, 0), []string{"t", "a", "b"}[:len(log)])
	for _, r := range append(log, messages...) {
		clear(r.Data[:cap(r.Data)])
	}
	s.wantLog("run", 0, append([]string{"t", "a", "b"}, counted(3, 12)...)...)
	s.wantInbox("run", 0, "m")
}

func runsAreApart(s *suite) {
	ids := []string{"a", "a/b", "a b", "A", "a ", "a%", "a_", "a\x01", "é", "e\u0301", `';--"\`, strings.Repeat("a", checkpoint.MaxIDLength)}
	leases := map[string]checkpoint.Lease{}
	for _, id := range ids {
		leases[id] = s.create(id, batch(0, id))
		s.post(id, id)
	}
	for _, id := range ids {
		s.append(leases[id], batch(1, id+"1"))
	}
	s.wantLog("a", 0, "a", "a1")
	s.ok(s.store.Trim(s.Context(), leases["a"], checkpoint.Record{Seq: 1}))
	s.append(leases["a"], acking(batch(2, "a2"), 1))
	s.ok(s.store.Delete(s.Context(), leases["a"]))
	for _, id := range ids[1:] {
		s.wantLog(id, 0, id, id+"1")
		s.wantInbox(id, 0, id)
	}
}

func trim(s *suite) {
	lease := s.create("run", batch(0, "0"))
	trim := func(seq int64) error {
		return s.store.Trim(s.Context(), lease, checkpoint.Record{Seq: seq, Data: []byte("new")})
	}
	end := int64(1)
	for _, first := range []int64{0, 4, 5, 5, 70, 120} { // within batches, and at their edges
		s.grow(lease, end, end+20)
		end += 20
		want := s.info("run")
		s.ok(trim(first))
		want.First, want.Base = first, first
		equal(s, "Info", s.info("run"), want)
		s.wantLog("run", first, append([]string{"new"}, counted(first+1, end)...)...)
	}
	s.refused("Trim before the first record", trim(119), checkpoint.ErrSequence)
	s.refused("Trim past the last record", trim(end), checkpoint.ErrSequence)

	b := batch(end, "a", "b")
	b.Head.Base = end + 1
	s.append(lease, b)
	s.ok(trim(end))
	equal(s, "a Base that was higher", s.info("run").Base, end+1)
	s.wantLog("run", end, "new", "b")
}

func deleteRun(s *suite) {
	lease := s.create("run", batch(0, "0"))
	s.grow(lease, 1, 9)
	s.post("run", "old")
	serial := s.info("run").Serial
	s.ok(s.store.Delete(s.Context(), lease))
	s.wantMissing(lease)
	s.wantList(checkpoint.Query{})
	s.wantList(checkpoint.Query{Due: time.Now()})

	s.wantRising(lease, s.create("run", batch(0, "new")))
	s.wantLost(lease, 1)
	s.wantLog("run", 0, "new")
	s.wantInbox("run", 0)
	if again := s.info("run"); again.Serial <= serial || !again.Leased {
		s.Errorf("after a run with Serial %d was deleted, the next is %+v", serial, again)
	}
}

func endedContextWritesNothing(s *suite) {
	lease := s.create("run", batch(0, "a"))
	ctx, cancel := context.WithCancel(s.Context())
	cancel()
	s.refused("Create", second(s.store.Create(ctx, "other", "g", batch(0, "a"))), context.Canceled)
	s.refused("Append", second(s.store.Append(ctx, lease, batch(1, "b"))), context.Canceled)
	s.refused("Post", s.store.Post(ctx, "run", checkpoint.Any, nil), context.Canceled)
	s.refused("Delete", s.store.Delete(ctx, lease), context.Canceled)
	s.ok(errors.Join(s.store.Release(ctx, lease), s.tryAcquire("run")))
	s.wantList(checkpoint.Query{}, "run")
	s.wantLog("run", 0, "a")
	s.wantInbox("run", 0)
}
