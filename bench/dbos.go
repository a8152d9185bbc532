package main

import (
	"context"
	"database/sql"
	"errors"
	"log/slog"
	"slices"
	"time"

	"github.com/dbos-inc/dbos-transact-golang/dbos"
	_ "github.com/dbos-inc/dbos-transact-golang/dbos/driver/sqlite" // registers the driver
)

// dbosLoop makes each node a step that stores only what it changed, as a DBOS
// user would. Routing is ordinary code in the workflow.
func dbosLoop(work loop, mode storage) measureFunc {
	workflow := func(ctx dbos.Context, _ int) (loopState, error) {
		var s loopState
		for node := 0; s.N < work.Steps; {
			change, err := dbos.RunAsStep(ctx, func(context.Context) (loopState, error) {
				change := loopState{N: s.N, Next: s.Next, Sum: s.Sum}
				work.act(&change, node)
				return change, nil
			}, dbos.WithStepName(loopNodes[node]))
			if err != nil {
				return s, err
			}
			change.Log = append(s.Log, change.Log...)
			s = change
			if node == 0 {
				node = slices.Index(loopNodes, s.Next)
			} else {
				node = 0
			}
		}
		return s, nil
	}
	return withDBOS(mode, workflow, work.Steps, work.measure)
}

func dbosFanOut(work fanOut, mode storage) measureFunc {
	workflow := func(ctx dbos.Context, _ int) (sum int, err error) {
		outcomes := make([]<-chan dbos.StepOutcome[int], work)
		for i := range outcomes {
			outcomes[i], err = dbos.Go(ctx, func(context.Context) (int, error) { return double(i), nil }, dbos.WithStepName("task"))
			if err != nil {
				return 0, err
			}
		}
		for _, outcome := range outcomes {
			o := <-outcome
			sum, err = sum+o.Result, errors.Join(err, o.Err)
		}
		return sum, err
	}
	return withDBOS(mode, workflow, int(work), func(t *trial, run func(string) (int, error)) error {
		return work.measure(t, func() (int, error) { return run(runID(0)) })
	})
}

// withDBOS launches DBOS, lets measure run the workflow, and checks that the
// first run stored all its steps.
func withDBOS[R any](mode storage, workflow dbos.Workflow[int, R], steps int,
	measure func(t *trial, run func(id string) (R, error)) error,
) measureFunc {
	return func(ctx context.Context, t *trial) (err error) {
		config := dbos.Config{AppName: "bench", ApplicationVersion: "1", Logger: slog.New(slog.DiscardHandler)}
		if mode == asShipped {
			config.DatabaseURL = "sqlite:" + t.storePath()
		} else {
			if config.SQLiteSystemDB, err = openSyncedSQLite(ctx, t.storePath()); err != nil {
				return err
			}
			defer closeInto(&err, config.SQLiteSystemDB)
		}
		app, err := dbos.NewContext(ctx, config)
		if err != nil {
			return err
		}
		defer func() { err = errors.Join(err, dbos.Shutdown(app, time.Minute)) }()
		dbos.RegisterWorkflow(app, workflow)
		if err := dbos.Launch(app); err != nil {
			return err
		}
		err = measure(t, func(id string) (result R, err error) {
			handle, err := dbos.RunWorkflow(app, workflow, 0, dbos.WithWorkflowID(id))
			if err != nil {
				return result, err
			}
			return handle.GetResult()
		})
		if err != nil {
			return err
		}
		stored, err := dbos.GetWorkflowSteps(app, runID(0))
		if err != nil {
			return err
		}
		return expect("stored steps", len(stored), steps)
	}
}

// openSyncedSQLite has the settings that DBOS gives its own pool, but for
// synchronous. In a URL, DBOS would reset that on one of the connections.
func openSyncedSQLite(ctx context.Context, path string) (*sql.DB, error) {
	db, err := sql.Open("sqlite", path+"?_txlock=immediate&_pragma=busy_timeout(5000)&_pragma=foreign_keys(ON)"+
		"&_pragma=journal_mode(WAL)&_pragma=synchronous(FULL)")
	if err != nil {
		return nil, err
	}
	db.SetMaxOpenConns(8)
	db.SetMaxIdleConns(4)
	const full = 2
	var level int
	if err = db.QueryRowContext(ctx, "PRAGMA synchronous").Scan(&level); err == nil {
		err = expect("as SQLite's synchronous", level, full)
	}
	if err != nil {
		closeInto(&err, db)
		return nil, err
	}
	return db, nil
}
