// Package postgres is a [checkpoint.Store] in PostgreSQL, for runs that many
// processes or machines share.
//
//	store, err := postgres.Open(ctx, os.Getenv("DATABASE_URL"))
//	if err != nil {
//		return err
//	}
//	defer store.Close()
//	g, err := builder.Compile(graph.Config{Store: store})
//
// The store makes and upgrades its own tables. Its leases go by the database's
// clock. It rides out a dropped connection or a restart of the database by
// trying again, and never applies a write twice in doing so.
package postgres

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"sync"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/reeve-go/reeve/checkpoint"
	"github.com/reeve-go/reeve/internal/watch"
)

// Store keeps runs in PostgreSQL. It is safe for concurrent use.
type Store struct {
	options
	pool     *pgxpool.Pool
	ownsPool bool
	sql      statements
	watchers watch.Set
	appends  appendQueue

	// life ends at Close, which then waits for the workers.
	life      context.Context
	stop      context.CancelFunc
	mu        sync.Mutex // orders starting a worker and Close
	workers   sync.WaitGroup
	listening sync.Once
}

var _ checkpoint.Store = (*Store)(nil)

// Option changes how a store is opened.
type Option func(*options)

type options struct {
	schema          string
	lease, retryFor time.Duration
}

// Lease sets how long a run stays with an owner that has stopped renewing it,
// and so how soon another can take over after a crash. The default is 15 seconds.
func Lease(ttl time.Duration) Option { return func(o *options) { o.lease = ttl } }

// Schema puts the tables in the named schema, which is created if it is missing.
// The default is the connection's current schema, usually public.
func Schema(name string) Option { return func(o *options) { o.schema = name } }

// RetryFor bounds a call, with its retries, whatever its context allows. One
// attempt gets a third of it. The default is 30 seconds.
func RetryFor(d time.Duration) Option { return func(o *options) { o.retryFor = d } }

// Open connects to the database at url, in any form that pgxpool takes, and
// brings its tables up to date; any number of processes may do so at once. It
// does not wait for a database that is down. Tables from a later version of
// Reeve are [checkpoint.ErrNewerFormat]. No error holds the password.
func Open(ctx context.Context, url string, opts ...Option) (*Store, error) {
	if url == "" {
		return nil, errors.New("postgres: the database URL is empty")
	}
	config, err := pgxpool.ParseConfig(url)
	if err != nil {
		return nil, parseError(url, err)
	}
	pool, err := pgxpool.NewWithConfig(context.WithoutCancel(ctx), config)
	if err != nil {
		return nil, fmt.Errorf("postgres: %w", err)
	}
	s, err := OpenPool(ctx, pool, opts...)
	if err != nil {
		pool.Close()
		if errors.Is(err, errConnect) && mayMisplacePassword(url) {
			err = fmt.Errorf("postgres: %w; %s", errConnect, escapeAdvice)
		}
		return nil, err
	}
	s.ownsPool = true
	return s, nil
}

var errConnect = errors.New("cannot connect to the database")

// OpenPool is [Open] on a pool that stays the caller's to close.
func OpenPool(ctx context.Context, pool *pgxpool.Pool, opts ...Option) (*Store, error) {
	s := &Store{pool: pool, options: options{lease: 15 * time.Second, retryFor: 30 * time.Second}}
	for _, opt := range opts {
		opt(&s.options)
	}
	s.life, s.stop = context.WithCancel(context.Background())
	if err := s.open(ctx); err != nil {
		s.stop()
		return nil, fmt.Errorf("postgres: %w", err)
	}
	return s, nil
}

func (s *Store) open(ctx context.Context) error {
	const maxName = 63 // PostgreSQL would cut a longer one in silence
	switch {
	case s.pool == nil:
		return errors.New("the pool is nil")
	case s.lease < time.Millisecond || s.retryFor < time.Millisecond:
		return fmt.Errorf("the lease (%v) and the time to retry for (%v) must be at least a millisecond", s.lease, s.retryFor)
	case len(s.schema) > maxName || strings.ContainsRune(s.schema, 0):
		return fmt.Errorf("the schema's name %q must be at most %d bytes, none of them NUL", s.schema, maxName)
	}
	var current string
	if err := s.attempt(ctx, func(ctx context.Context) error {
		return s.pool.QueryRow(ctx, "SELECT coalesce(current_schema(), 'public')").Scan(&current)
	}); err != nil {
		return fmt.Errorf("%w: %w", errConnect, err)
	}
	if s.schema == "" {
		s.schema = current
	}
	s.sql = newStatements(s.schema, s.lease)
	if err := s.retry(ctx, func(ctx context.Context, _ bool) error { return s.migrate(ctx) }); err != nil {
		return fmt.Errorf("set up the tables in schema %q: %w", s.schema, err)
	}
	return nil
}

// Pool returns the store's connections, for other work on the same database.
func (s *Store) Pool() *pgxpool.Pool { return s.pool }

// Close stops the store, and closes the pool if [Open] made it. Leases that are
// still held lapse in their own time. Later calls return [checkpoint.ErrClosed].
func (s *Store) Close() error {
	s.mu.Lock()
	s.stop()
	s.mu.Unlock()
	s.workers.Wait()
	if s.ownsPool {
		s.pool.Close()
	}
	return nil
}

// spawn starts a worker, unless the store is closed.
func (s *Store) spawn(work func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.life.Err() == nil {
		s.workers.Go(work)
	}
}

const escapeAdvice = "the URL must look like postgres://user:password@host:5432/database, " +
	"with any @ / ? # or % in the password percent-encoded (details are withheld, as they could show it)"

// parseError leaves out pgx's own message, which hides a password only when it
// can tell where that ends.
func parseError(raw string, err error) error {
	u, urlErr := url.Parse(raw)
	if cause := errors.Unwrap(err); cause != nil && urlErr == nil && strings.HasPrefix(u.Scheme, "postgres") &&
		u.Host != "" && !mayMisplacePassword(raw) {
		return fmt.Errorf("postgres: bad database URL: %w", cause)
	}
	return errors.New("postgres: bad database URL: " + escapeAdvice)
}

// mayMisplacePassword reports a URL in which part of a password could be taken
// for the host or the database, which errors name.
func mayMisplacePassword(raw string) bool {
	_, rest, _ := strings.Cut(raw, "://")
	return strings.ContainsAny(rest[:max(strings.LastIndex(rest, "@"), 0)], "@/?#")
}
