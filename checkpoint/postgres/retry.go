package postgres

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/reeve-go/reeve/checkpoint"
)

// errAgain asks for another attempt, after losing a race that is now over.
var errAgain = errors.New("the run kept changing")

// attempts is one try at a call. On a retry, an earlier try may have landed.
type attempts func(ctx context.Context, isRetry bool) error

// onRun makes a call about one run. To it, no rows means no such run.
func (s *Store) onRun(ctx context.Context, id string, try attempts) error {
	err := checkpoint.ErrNotFound // PostgreSQL cannot even be asked about some IDs
	if checkpoint.CheckID(id) == nil {
		err = s.retry(ctx, try)
	}
	if errors.Is(err, pgx.ErrNoRows) {
		err = checkpoint.ErrNotFound
	}
	return runError(id, err)
}

func runError(id string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("postgres: run %q: %w", id, err)
}

func (s *Store) retry(caller context.Context, try attempts) error {
	ctx, cancel := context.WithTimeout(caller, s.retryFor)
	defer cancel()
	var err error
	for n := 0; ctx.Err() == nil && s.life.Err() == nil; n++ {
		err = s.attempt(ctx, func(ctx context.Context) error { return try(ctx, n > 0) })
		if err == nil || !isPassing(err) && s.life.Err() == nil {
			return err
		}
		pause(ctx, n)
	}
	switch {
	case s.life.Err() != nil:
		return checkpoint.ErrClosed
	case caller.Err() != nil:
		return errors.Join(caller.Err(), err)
	}
	// Not wrapped: an attempt's timeout must not pass for the caller's own deadline.
	return fmt.Errorf("gave up on the database after %v: %s", s.retryFor, fmt.Sprint(err))
}

func (s *Store) attempt(ctx context.Context, try func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, s.retryFor/3)
	defer cancel()
	return try(ctx)
}

// pause backs off after the nth failure, from 5 ms up to about half a second.
func pause(ctx context.Context, n int) {
	wait := 5 * time.Millisecond << min(n, 6)
	select {
	case <-ctx.Done():
	case <-time.After(wait + rand.N(wait)):
	}
}

// isPassing reports an error that another attempt may not meet.
func isPassing(err error) bool {
	if pgErr, ok := errors.AsType[*pgconn.PgError](err); ok {
		const (
			connection         = "08"
			rolledBack         = "40"
			shutdown           = "57P"
			tooManyConnections = "53300"
		)
		for _, code := range [...]string{connection, rolledBack, shutdown, tooManyConnections} {
			if strings.HasPrefix(pgErr.Code, code) {
				return true
			}
		}
		return false
	}
	_, network := errors.AsType[net.Error](err) // deadlines too
	_, connect := errors.AsType[*pgconn.ConnectError](err)
	return network || connect || pgconn.SafeToRetry(err) || errors.Is(err, errAgain) ||
		errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, pgconn.ErrConnClosed)
}
