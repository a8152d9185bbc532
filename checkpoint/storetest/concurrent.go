package storetest

import (
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/reeve-go/reeve/checkpoint"
)

// together calls fn n times at once, and returns each call's error.
func together(n int, fn func(i int) error) []error {
	errs, start := make([]error, n), make(chan struct{})
	var wg sync.WaitGroup
	for i := range n {
		wg.Go(func() {
			<-start
			errs[i] = fn(i)
		})
	}
	close(start)
	wg.Wait()
	return errs
}

// concurrentRuns mixes refusals and readers among the writers: neither may
// disturb a write, and no reader may see part of a batch.
func concurrentRuns(s *suite) {
	const runs, end = 16, 22
	ctx := s.Context()
	s.ok(errors.Join(together(runs, func(i int) error {
		id := fmt.Sprint("run-", i)
		lease, err := s.store.Create(ctx, id, "g", batch(0, "0", "1"))
		for seq := int64(2); seq < end && err == nil; seq += 2 {
			if err := s.tryAppend(lease, batch(seq+1, "gap")); !errors.Is(err, checkpoint.ErrSequence) {
				return errors.Join(errors.New("a gap was not ErrSequence"), err)
			}
			if info, err := s.store.Info(ctx, fmt.Sprint("run-", (i+1)%runs)); err == nil && info.Next != int64(info.Step)+2 {
				return fmt.Errorf("part of a batch is visible in %+v", info)
			}
			err = s.tryAppend(lease, batch(seq, counted(seq, seq+2)...))
		}
		return err
	})...))
	serials := map[int64]bool{}
	for i := range runs {
		s.wantLog(fmt.Sprint("run-", i), 0, counted(0, end)...)
		serials[s.info(fmt.Sprint("run-", i)).Serial] = true
	}
	equal(s, "different serials", len(serials), runs)
}

func oneOfManyWins(s *suite) {
	ctx := s.Context()
	race := func(what string, refusal error, fn func(i int) error) (winner int) {
		wins := 0
		for i, err := range together(20, fn) {
			if err == nil {
				winner, wins = i, wins+1
			} else {
				s.refused(what, err, refusal)
			}
		}
		equal(s, "winners of "+what, wins, 1)
		return winner
	}
	creator := race("Create", checkpoint.ErrExists, func(i int) error {
		return second(s.store.Create(ctx, "run", "g", releasing(batch(0, fmt.Sprint(i)), "paused", time.Time{})))
	})
	poster := race("Post", checkpoint.ErrSequence, func(i int) error { return s.store.Post(ctx, "run", 0, fmt.Append(nil, i)) })
	var leases [20]checkpoint.Lease
	owner := race("Acquire", checkpoint.ErrBusy, func(i int) (err error) {
		leases[i], _, err = s.store.Acquire(ctx, "run")
		return err
	})
	writer := race("Append", checkpoint.ErrSequence, func(i int) error { return s.tryAppend(leases[owner], batch(1, fmt.Sprint(i))) })
	s.wantLog("run", 0, fmt.Sprint(creator), fmt.Sprint(writer))
	s.wantInbox("run", 0, fmt.Sprint(poster))
}

// noMessageIsLeftBehind races posts against a batch that releases: the Posted it
// returns must tell its owner truly whether the lease has ended.
func noMessageIsLeftBehind(s *suite) {
	const rounds, posters = 15, 3
	s.create("run", releasing(batch(0, "a"), "paused", time.Time{}))
	for round := range int64(rounds) {
		lease, seen := s.acquire("run"), round*posters
		var posted int64
		s.ok(errors.Join(together(posters+1, func(i int) (err error) {
			if i != int(round)%(posters+1) {
				return s.store.Post(s.Context(), "run", checkpoint.Any, []byte("m"))
			}
			posted, err = s.store.Append(s.Context(), lease, acking(releasing(batch(round+1, "b"), "paused", time.Time{}), seen))
			return err
		})...))
		equal(s, "Leased", s.info("run").Leased, posted > seen)
		s.wantInbox("run", seen, "m", "m", "m")
		s.release(lease)
	}
}
