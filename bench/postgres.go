package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/reeve-go/reeve/internal/pgtest"
)

// withPostgres gives use an empty database, found as the tests find theirs, on a
// server that syncs its commits.
func withPostgres(ctx context.Context, t *trial, use func(url string) error) error {
	if os.Getenv("REEVE_TEST_POSTGRES") == "" && fileSystem(os.TempDir()) == "tmpfs" {
		return fmt.Errorf("%w: PostgreSQL's files would be in memory; set TMPDIR to a directory on disk", errUnavailable)
	}
	return asTest(func(tb testing.TB) error {
		url := pgtest.Database(tb)
		if err := checkDurable(ctx, t, url); err != nil {
			return err
		}
		return use(url)
	})
}

func checkDurable(ctx context.Context, t *trial, url string) (err error) {
	conn, err := pgx.Connect(ctx, url)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, conn.Close(ctx)) }()
	var fsync, synchronous string
	err = conn.QueryRow(ctx, `SELECT current_setting('fsync'), current_setting('synchronous_commit'),
		'PostgreSQL ' || split_part(current_setting('server_version'), ' ', 1)`).Scan(&fsync, &synchronous, &t.software)
	if err == nil && (fsync == "off" || synchronous == "off") {
		err = fmt.Errorf("PostgreSQL has fsync %s and synchronous_commit %s; turn both on", fsync, synchronous)
	}
	return err
}

// asTest lets body call helpers that were written for tests. A skip becomes errUnavailable.
func asTest(body func(testing.TB) error) error {
	tb := &standIn{}
	tb.call(func() { tb.err = body(tb) })
	for _, cleanup := range slices.Backward(tb.cleanups) {
		tb.call(cleanup)
	}
	return tb.err
}

// standIn has the methods of a test that pgtest calls.
type standIn struct {
	testing.TB
	cleanups []func()
	err      error
}

// call gives fn a goroutine that stop can end.
func (s *standIn) call(fn func()) {
	done := make(chan struct{})
	go func() {
		defer close(done)
		fn()
	}()
	<-done
}

func (s *standIn) stop(err error) {
	s.err = errors.Join(s.err, err)
	runtime.Goexit()
}

func (s *standIn) Helper()                           {}
func (s *standIn) Cleanup(fn func())                 { s.cleanups = append(s.cleanups, fn) }
func (s *standIn) Fatal(args ...any)                 { s.Fatalf("%s", fmt.Sprintln(args...)) }
func (s *standIn) Fatalf(format string, args ...any) { s.stop(fmt.Errorf(format, args...)) }

func (s *standIn) Skipf(format string, args ...any) {
	s.stop(fmt.Errorf("%w: %s", errUnavailable, fmt.Sprintf(format, args...)))
}
