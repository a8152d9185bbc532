package postgres

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/reeve-go/reeve/checkpoint"
)

// appendSQL writes many runs' batches. Arrays 1 to 10 have an element for each
// batch, and 11 to 13 for each record. It returns the batches that it accepted.
// The test on $1 by itself steers the planner to the index.
const appendSQL = `
	WITH accepted AS (
		UPDATE {schema}.reeve_runs r SET
			status = b.status, step = b.step, base = b.base, wake = b.wake,
			batch_seq = b.seq, next_seq = b.seq + b.count, updated = greatest(r.updated, now()),
			acked = least(greatest(r.acked, b.ack), r.posted),
			lease_until = CASE WHEN NOT b.release OR greatest(r.acked, b.ack) < r.posted THEN r.lease_until END
		FROM unnest($1::text[], $2::bigint[], $3::bigint[], $4::bigint[], $5::text[], $6::bigint[], $7::bigint[],
			$8::timestamptz[], $9::bigint[], $10::boolean[])
			WITH ORDINALITY b (id, epoch, seq, count, status, step, base, wake, ack, release, n)
		WHERE r.id = ANY ($1) AND r.id = b.id AND r.epoch = b.epoch AND r.next_seq = b.seq AND r.lease_until IS NOT NULL
		RETURNING b.n, r.serial, r.epoch, r.posted, r.acked, {announce if due}
	), records AS (
		INSERT INTO {schema}.reeve_log (run, seq, epoch, data)
		SELECT serial, seq, epoch, coalesce(data, '')
		FROM accepted JOIN unnest($11::bigint[], $12::bigint[], $13::bytea[]) r (n, seq, data) USING (n)
	), seen AS (
		UPDATE {schema}.reeve_inbox m SET data = NULL FROM accepted a
		WHERE m.run = ANY (ARRAY(SELECT serial FROM accepted WHERE acked > 0))
			AND m.run = a.serial AND m.seq <= a.acked AND m.data IS NOT NULL
	)
	SELECT n, posted FROM accepted`

const (
	// maxSenders statements are under way at once, so that one can be prepared
	// while another syncs. Appends that arrive meanwhile share the next.
	maxSenders = 2
	// maxSharedBytes is the largest batch that may hold up those of other runs.
	maxSharedBytes = 64 << 10
	maxGroup       = 256
)

// pendingAppend is a batch on its way, and what became of it.
type pendingAppend struct {
	lease checkpoint.Lease
	batch checkpoint.Batch

	done     chan struct{}
	accepted bool
	posted   int64
	err      error
}

type appendQueue struct {
	mu      sync.Mutex
	waiting []*pendingAppend
	senders int
}

// Append implements [checkpoint.Store]. It takes one round trip, which the
// appends of other runs may share.
func (s *Store) Append(ctx context.Context, lease checkpoint.Lease, batch checkpoint.Batch) (posted int64, err error) {
	if len(batch.Records) == 0 {
		return 0, runError(lease.ID, errEmptyBatch)
	}
	size := 0
	for _, data := range batch.Records {
		size += len(data)
	}
	err = s.onLease(ctx, lease, func(ctx context.Context, isRetry bool) (err error) {
		p := &pendingAppend{lease: lease, batch: batch}
		if isRetry || size > maxSharedBytes {
			err = s.send(ctx, []*pendingAppend{p})
		} else {
			err = s.share(ctx, p)
		}
		if err != nil {
			return err
		}
		if posted = p.posted; !p.accepted {
			posted, err = s.whyRefused(ctx, lease, batch, isRetry)
		}
		return err
	})
	return posted, err
}

func (s *Store) share(ctx context.Context, p *pendingAppend) error {
	records := make([][]byte, len(p.batch.Records)) // the caller may leave before they are sent
	for i, data := range p.batch.Records {
		records[i] = bytes.Clone(data)
	}
	p.batch.Records, p.done = records, make(chan struct{})

	q := &s.appends
	q.mu.Lock()
	q.waiting = append(q.waiting, p)
	if q.senders < maxSenders {
		q.senders++
		s.spawn(s.drain)
	}
	q.mu.Unlock()
	select {
	case <-p.done:
		return p.err
	case <-s.life.Done():
		return checkpoint.ErrClosed
	case <-ctx.Done():
		q.mu.Lock()
		defer q.mu.Unlock()
		q.waiting = slices.DeleteFunc(q.waiting, func(other *pendingAppend) bool { return other == p })
		return ctx.Err()
	}
}

func (s *Store) drain() {
	for group := s.appends.take(); group != nil; group = s.appends.take() {
		err := s.attempt(s.life, func(ctx context.Context) error { return s.send(ctx, group) })
		if err != nil && len(group) > 1 {
			err = errAgain // each alone, so that one bad batch fails no other
		}
		for _, p := range group {
			p.err = err
			close(p.done)
		}
	}
}

// take returns the next group, or nil to retire its sender.
func (q *appendQueue) take() []*pendingAppend {
	q.mu.Lock()
	defer q.mu.Unlock()
	n := min(len(q.waiting), maxGroup)
	if n == 0 {
		q.senders--
		q.waiting = nil
		return nil
	}
	group := q.waiting[:n:n]
	q.waiting = q.waiting[n:]
	return group
}

func (s *Store) send(ctx context.Context, group []*pendingAppend) error {
	var (
		ids, statuses                            []string
		epochs, seqs, counts, steps, bases, acks []int64
		wakes                                    []*time.Time
		releases                                 []bool
		recordBatches, recordSeqs                []int64
		records                                  [][]byte
	)
	for i, p := range group {
		b := &p.batch
		ids, epochs = append(ids, p.lease.ID), append(epochs, p.lease.Epoch)
		seqs, counts = append(seqs, b.Seq), append(counts, int64(len(b.Records)))
		statuses, steps = append(statuses, b.Head.Status), append(steps, int64(b.Head.Step))
		bases, wakes = append(bases, b.Head.Base), append(wakes, nullTime(b.Head.Wake))
		acks, releases = append(acks, b.Ack), append(releases, b.Release)
		for j := range b.Records {
			recordBatches, recordSeqs = append(recordBatches, int64(i+1)), append(recordSeqs, b.Seq+int64(j))
		}
		records = append(records, b.Records...)
	}
	// One round trip and one transaction. The plan is kept, and one made while
	// the table was small would otherwise read all of it for every step.
	var trip pgx.Batch
	trip.Queue(`SELECT set_config('enable_seqscan', 'off', true)`)
	trip.Queue(s.sql.append,
		ids, epochs, seqs, counts, statuses, steps, bases, wakes, acks, releases, recordBatches, recordSeqs, records,
	).Query(func(rows pgx.Rows) error {
		var n, posted int64
		_, err := pgx.ForEachRow(rows, []any{&n, &posted}, func() error {
			group[n-1].accepted, group[n-1].posted = true, posted
			return nil
		})
		return err
	})
	return s.pool.SendBatch(ctx, &trip).Close()
}

// whyRefused returns no error for a batch that had landed already.
func (s *Store) whyRefused(ctx context.Context, lease checkpoint.Lease, b checkpoint.Batch, isRetry bool) (posted int64, err error) {
	r, err := s.standing(ctx, lease.ID)
	if err != nil {
		return 0, err
	}
	isLast := r.epoch == lease.Epoch && r.batchSeq == b.Seq && r.Next == b.Seq+int64(len(b.Records)) &&
		r.Status == b.Head.Status && r.Step == b.Head.Step && r.Base == b.Head.Base &&
		r.Wake.Equal(b.Head.Wake.Truncate(time.Microsecond))
	// An attempt whose reply was lost counts, even if the run has moved on since.
	if isLast && (r.unreleased || b.Release) || isRetry {
		var matches int
		err := s.queryRow(ctx, `
			SELECT count(*) FROM {schema}.reeve_log l, unnest($4::bytea[]) WITH ORDINALITY r (data, n)
			WHERE run = $1 AND epoch = $2 AND seq >= $3 AND seq = $3 + n - 1 AND l.data = coalesce(r.data, '')`,
			r.Serial, lease.Epoch, b.Seq, b.Records).Scan(&matches)
		if err != nil {
			return 0, err
		}
		if matches == len(b.Records) {
			return r.Posted, nil
		}
	}
	switch {
	case !r.heldBy(lease):
		return 0, checkpoint.ErrLeaseLost
	case r.Next == b.Seq:
		return 0, errAgain
	}
	return 0, fmt.Errorf("%w: the batch starts at record %d, but the next is %d", checkpoint.ErrSequence, b.Seq, r.Next)
}
