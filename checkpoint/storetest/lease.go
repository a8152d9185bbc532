package storetest

import (
	"time"

	"github.com/reeve-go/reeve/checkpoint"
)

func oneOwnerAtATime(s *suite) {
	lease := s.create("run", batch(0, "a"))
	s.post("run", "m")
	for range 3 {
		s.refused("Acquire of a leased run", s.tryAcquire("run"), checkpoint.ErrBusy)
		posted, err := s.store.Renew(s.Context(), lease)
		s.ok(err)
		equal(s, "Posted from Renew", posted, 1)
		s.release(lease)
		equal(s, "Leased after Release", s.info("run").Leased, false)

		next, info, err := s.store.Acquire(s.Context(), "run")
		s.ok(err)
		equal(s, "Info from Acquire", comparableInfo(info), s.info("run"))
		equal(s, "Leased after Acquire", info.Leased, true)
		s.wantRising(lease, next)
		lease = next
	}
}

func endedLeaseIsLost(s *suite) {
	first := s.create("run", batch(0, "a"))
	s.release(first)
	s.wantLost(first, 1)
	next := s.acquire("run")
	s.wantLost(first, 1) // which releases it again, to no effect
	s.append(next, releasing(batch(1, "b"), "done", time.Time{}))
	s.wantLost(next, 2)
	s.wantLog("run", 0, "a", "b")
}

func leasesLapse(s *suite) {
	b := batch(0, "a")
	b.Head.Wake = time.Unix(1, 0)
	lease := s.create("run", b)
	if lease.TTL == 0 {
		s.Skip("the store's leases do not lapse")
	}
	if s.config.Elapse == nil {
		s.Fatal("the store's leases have a TTL, so Config.Elapse must be set")
	}
	elapse := func() { s.config.Elapse(s.T, s.store, lease.TTL*6/10) }
	renew := func() { s.ok(second(s.store.Renew(s.Context(), lease))) }
	due := checkpoint.Query{Due: time.Now()}

	elapse()
	renew()
	elapse()
	s.refused("Acquire of a renewed lease", s.tryAcquire("run"), checkpoint.ErrBusy)
	s.wantList(due)
	elapse()
	equal(s, "Leased once it has lapsed", s.info("run").Leased, false)
	s.wantList(due, "run")

	s.append(lease, batch(1, "b")) // still good: nobody has taken over
	renew()
	equal(s, "Leased after a late Renew", s.info("run").Leased, true)

	elapse()
	elapse()
	next := s.acquire("run")
	equal(s, "TTL", next.TTL, lease.TTL)
	s.wantRising(lease, next)
	s.wantLost(lease, 2)
	s.append(next, batch(2, "c"))
	s.wantLog("run", 0, "a", "b", "c")
}

func reopeningKeepsEverything(s *suite) {
	if s.config.Reopen == nil {
		s.Skip("the store keeps nothing")
	}
	ctx := s.Context()
	live := s.create("live", batch(0, "0"))
	s.grow(live, 1, 40)
	s.ok(s.store.Trim(ctx, live, checkpoint.Record{Seq: 3, Data: []byte("3")}))
	s.post("live", "seen")
	s.post("live", "unseen")
	s.append(live, acking(batch(40, "40"), 1))
	s.append(live, batch(41, "41"))
	s.create("asleep", releasing(batch(0, "z"), "paused", time.Unix(100, 0)))
	gone := s.create("gone", batch(0, "x"))
	goneSerial := s.info("gone").Serial
	s.ok(s.store.Delete(ctx, gone))
	unused := s.acquire("asleep") // no write follows this lease
	s.release(unused)
	wantLive, wantAsleep := s.info("live"), s.info("asleep")

	s.store = s.config.Reopen(s.T, s.store)
	if live.TTL == 0 {
		wantLive.Leased = false
		s.wantLost(live, 42)
	}
	equal(s, "the live run", s.info("live"), wantLive)
	equal(s, "the sleeping run", s.info("asleep"), wantAsleep)
	s.release(live)
	s.wantInbox("live", 1, "unseen")
	s.wantList(checkpoint.Query{Status: "paused"}, "asleep")
	s.wantList(checkpoint.Query{Due: time.Now()}, "asleep", "live")
	s.wantRising(unused, s.acquire("asleep"))
	s.wantRising(gone, s.create("gone", batch(0, "y")))
	if serial := s.info("gone").Serial; serial <= goneSerial {
		s.Errorf("Serial %d came after %d", serial, goneSerial)
	}
	s.grow(s.acquire("live"), 42, 80)
	s.wantLog("live", 3, counted(3, 80)...)
}
