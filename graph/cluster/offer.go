package cluster

import (
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/rivertype"

	"github.com/reeve-go/reeve/internal/dispatch"
)

const (
	// maxOffered bounds the waiting jobs of one graph. The rest of a backlog waits
	// in the store, where it costs no writes.
	maxOffered   = 1024
	offerTimeout = 10 * time.Second
)

// offer makes sure that each due run has a job.
func (q *queue) offer(ctx context.Context, due []dispatch.Run) error {
	ctx, cancel := context.WithTimeout(ctx, offerTimeout)
	defer cancel()
	due = oldestOfEachGraph(due)
	queued, err := q.queued(ctx, due)
	if err != nil {
		return fmt.Errorf("cluster: reading the jobs: %w", err)
	}
	var jobs []river.InsertManyParams
	var offered []dispatch.Run
	for _, run := range due {
		opts := q.optionsFor(run)
		if run.Fresh = false; !queued[run] {
			jobs, offered = append(jobs, river.InsertManyParams{Args: stretch{run}, InsertOpts: opts}), append(offered, run)
		}
	}
	if len(jobs) == 0 {
		return nil
	}
	if _, err := q.client.InsertMany(ctx, jobs); err != nil {
		return fmt.Errorf("cluster: adding jobs: %w", err)
	}
	for _, run := range offered {
		q.dispatcher.Offered(run)
	}
	return nil
}

func oldestOfEachGraph(due []dispatch.Run) (oldest []dispatch.Run) {
	counts := map[string]int{}
	for _, run := range due {
		if counts[run.Graph]++; counts[run.Graph] <= maxOffered {
			oldest = append(oldest, run)
		}
	}
	return oldest
}

// optionsFor lets a takeover or an answer pass a backlog of new runs.
func (q *queue) optionsFor(run dispatch.Run) *river.InsertOpts {
	opts := &river.InsertOpts{Queue: queueName, Priority: 1, UniqueOpts: river.UniqueOpts{
		ByArgs: true, ByQueue: true,
		ByState: []rivertype.JobState{
			rivertype.JobStateAvailable, rivertype.JobStatePending, rivertype.JobStateRunning, rivertype.JobStateScheduled,
		},
	}}
	if run.Fresh {
		opts.Priority = 2
	}
	return opts
}

// queued returns the runs that have a job, after deleting the jobs of dead workers.
//
// River cannot tell a dead worker's job from a long one, but the lease can: a job
// that was fetched a while ago, and whose run has no owner, will never end. A worker
// may also die between a run's end and its job's, and that row goes after a day.
func (q *queue) queued(ctx context.Context, due []dispatch.Run) (map[dispatch.Run]bool, error) {
	serials := make([]int64, len(due))
	for i, run := range due {
		serials[i] = run.Serial
	}
	rows, err := q.pool.Query(ctx, `
		WITH dead AS (
			DELETE FROM `+q.jobs+` WHERE id IN (
				SELECT id FROM `+q.jobs+`
				WHERE queue = $1 AND state = 'running' AND attempted_at < now() - interval '2 seconds'
					AND ((args->>'serial')::bigint = ANY($2) OR attempted_at < now() - interval '1 day')
				FOR UPDATE SKIP LOCKED)
			RETURNING id
		)
		SELECT args FROM `+q.jobs+`
		WHERE queue = $1 AND state IN ('available', 'running') AND id NOT IN (SELECT id FROM dead)`, queueName, serials)
	if err != nil {
		return nil, err
	}
	runs, err := pgx.CollectRows(rows, pgx.RowTo[dispatch.Run])
	queued := make(map[dispatch.Run]bool, len(runs))
	for _, run := range runs {
		queued[run] = true
	}
	return queued, err
}
