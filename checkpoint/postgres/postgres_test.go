package postgres_test

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"go.uber.org/goleak"
	"golang.org/x/sync/errgroup"

	"github.com/reeve-go/reeve/checkpoint"
	"github.com/reeve-go/reeve/checkpoint/postgres"
	"github.com/reeve-go/reeve/checkpoint/storetest"
	"github.com/reeve-go/reeve/internal/assert"
	"github.com/reeve-go/reeve/internal/pgtest"
)

func TestMain(m *testing.M) {
	code := pgtest.Main(m)
	if err := goleak.Find(); code == 0 && err != nil {
		fmt.Fprintln(os.Stderr, err)
		code = 1
	}
	os.Exit(code)
}

func wantError(t *testing.T, err, want error) {
	t.Helper()
	if !errors.Is(err, want) {
		t.Errorf("got error %v, want %v", err, want)
	}
}

func open(t testing.TB, url string, opts ...postgres.Option) *postgres.Store {
	t.Helper()
	s, err := postgres.Open(t.Context(), url, opts...)
	assert.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, s.Close()) })
	return s
}

func exec(t testing.TB, s *postgres.Store, sql string, args ...any) {
	t.Helper()
	_, err := s.Pool().Exec(t.Context(), sql, args...)
	assert.NoError(t, err)
}

func batch(seq int64) checkpoint.Batch {
	return checkpoint.Batch{Seq: seq, Records: [][]byte{fmt.Append(nil, seq)}, Head: checkpoint.Head{Status: "running"}}
}

func create(t testing.TB, s *postgres.Store, id string) checkpoint.Lease {
	t.Helper()
	lease, err := s.Create(t.Context(), id, "g", batch(0))
	assert.NoError(t, err)
	return lease
}

// Each subtest has a schema in one database, so this also shows that schemas
// keep stores apart, whatever their names.
func TestKeepsTheContract(t *testing.T) {
	t.Parallel()
	database, schemas := pgtest.Database(t), 0
	schema := func() string { return fmt.Sprint(`It's "odd" \ {held} `, schemas) }
	reopen := func(t *testing.T) checkpoint.Store {
		return open(t, database, postgres.Schema(schema()), postgres.Lease(time.Hour))
	}
	storetest.Run(t, storetest.Config{
		Open: func(t *testing.T) checkpoint.Store {
			schemas++
			return reopen(t)
		},
		Reopen: func(t *testing.T, s checkpoint.Store) checkpoint.Store {
			assert.NoError(t, s.(*postgres.Store).Close())
			return reopen(t)
		},
		Elapse: func(t *testing.T, s checkpoint.Store, d time.Duration) {
			runs := pgx.Identifier{schema(), "reeve_runs"}.Sanitize()
			exec(t, s.(*postgres.Store), "UPDATE "+runs+" SET lease_until = lease_until - $1::interval", d)
		},
	})
}

func TestManyProcessesMayStartAtOnce(t *testing.T) {
	t.Parallel()
	database := pgtest.Database(t)
	var group errgroup.Group
	for i := range 8 {
		group.Go(func() error {
			s, err := postgres.Open(t.Context(), database, postgres.Schema("new"))
			if err != nil {
				return err
			}
			_, err = s.Create(t.Context(), fmt.Sprint(i), "g", batch(0))
			return errors.Join(err, s.Close())
		})
	}
	assert.NoError(t, group.Wait())
	runs, err := open(t, database, postgres.Schema("new")).List(t.Context(), checkpoint.Query{})
	if assert.NoError(t, err); len(runs) != 8 {
		t.Errorf("got %d runs, want 8", len(runs))
	}
}

func TestNewerTablesAreRefused(t *testing.T) {
	t.Parallel()
	database := pgtest.Database(t)
	exec(t, open(t, database), "UPDATE reeve_version SET version = 99")
	for range 2 { // the first refusal changed nothing
		_, err := postgres.Open(t.Context(), database)
		wantError(t, err, checkpoint.ErrNewerFormat)
	}
}

func TestLeaseGoesByTheClock(t *testing.T) {
	t.Parallel()
	database := pgtest.Database(t)
	if ttl := create(t, open(t, database), "default").TTL; ttl != 15*time.Second {
		t.Errorf("the default lease is %v", ttl)
	}
	s := open(t, database, postgres.Lease(20*time.Millisecond))
	create(t, s, "brief")
	exec(t, s, "SELECT pg_sleep(0.02)")
	_, _, err := s.Acquire(t.Context(), "brief")
	assert.NoError(t, err)
	_, _, err = s.Acquire(t.Context(), "default")
	wantError(t, err, checkpoint.ErrBusy)
}

func TestOpenRefusesWithoutShowingThePassword(t *testing.T) {
	t.Parallel()
	u, err := url.Parse(pgtest.Start(t).Database(t))
	assert.NoError(t, err)
	for raw, want := range map[string]string{
		"": "empty",
		"postgres://reeve:hunter2@" + u.Host + u.Path:                     "authentication failed",
		"postgres://reeve@" + u.Host + u.Path + "?password=hunter2":       "authentication failed",
		"postgres://reeve:hunter2@" + u.Host + u.Path + "?sslmode=maybe":  "sslmode",
		"postgres://reeve:hunter2%zz@" + u.Host:                           "percent-encoded",
		"postgres://" + u.Host + "/hunter2@db":                            "percent-encoded",
		"host=127.0.0.1 port=" + u.Port() + " password=my hunter2 secret": "bad database URL",
	} {
		_, err := postgres.Open(t.Context(), raw)
		if err == nil || strings.Contains(err.Error(), "hunter2") || !strings.Contains(err.Error(), want) {
			t.Errorf("Open(%q): got %v, want %q and no password", raw, err, want)
		}
	}
	for _, bad := range []postgres.Option{postgres.Lease(0), postgres.RetryFor(-1), postgres.Schema(strings.Repeat("s", 64))} {
		if _, err := postgres.Open(t.Context(), u.String(), bad); err == nil || !strings.Contains(err.Error(), "must be") {
			t.Errorf("a bad option gave %v", err)
		}
	}
}

func TestTheCallersPoolOutlivesTheStore(t *testing.T) {
	t.Parallel()
	ctx := t.Context()
	// One connection and no prepared statements, as behind a pooler.
	config, err := pgxpool.ParseConfig(pgtest.Database(t))
	assert.NoError(t, err)
	config.MaxConns, config.ConnConfig.DefaultQueryExecMode = 1, pgx.QueryExecModeExec
	pool, err := pgxpool.NewWithConfig(ctx, config)
	assert.NoError(t, err)
	defer pool.Close()
	s, err := postgres.OpenPool(ctx, pool)
	assert.NoError(t, err)
	defer s.Watch("", func() {})()
	lease := create(t, s, "run")
	_, err = s.Append(ctx, lease, batch(1))
	assert.NoError(t, errors.Join(err, s.Post(ctx, "run", 0, nil), s.Close(), s.Close(), pool.Ping(ctx)))

	_, err = s.Append(ctx, lease, batch(2))
	wantError(t, err, checkpoint.ErrClosed)
	_, err = s.List(ctx, checkpoint.Query{})
	wantError(t, err, checkpoint.ErrClosed)
}

func TestAMissingRowIsDamage(t *testing.T) {
	t.Parallel()
	s := open(t, pgtest.Database(t))
	lease := create(t, s, "run")
	for seq := range int64(3) {
		_, err := s.Append(t.Context(), lease, batch(seq+1))
		assert.NoError(t, err)
	}
	exec(t, s, "DELETE FROM reeve_log WHERE seq IN (1, 3)")
	for _, from := range []int64{0, 1, 3} {
		_, err := s.Read(t.Context(), "run", from, 10)
		wantError(t, err, checkpoint.ErrDamaged)
	}
}

func TestABadBatchFailsNoOther(t *testing.T) {
	t.Parallel()
	s := open(t, pgtest.Database(t))
	var group errgroup.Group
	for i := range 16 {
		lease := create(t, s, fmt.Sprint(i))
		group.Go(func() error {
			for seq := int64(1); seq < 10; seq++ {
				bad := batch(seq)
				bad.Head.Status = "\x00" // which fails the whole statement
				if _, err := s.Append(t.Context(), lease, bad); err == nil {
					return errors.New("a NUL was stored as text")
				}
				if _, err := s.Append(t.Context(), lease, batch(seq)); err != nil {
					return err
				}
			}
			return nil
		})
	}
	assert.NoError(t, group.Wait())
}

func TestOrdinaryAppendsNotifyNobody(t *testing.T) {
	t.Parallel()
	database := pgtest.Database(t)
	writer, heard := open(t, database), make(chan string, 100)
	lease := create(t, writer, "run")
	watcher := open(t, database)
	defer watcher.Watch("run", func() { heard <- "run" })()
	<-heard // it is listening
	defer watcher.Watch("", func() { heard <- "all" })()
	for seq := range int64(5) {
		b := batch(seq + 1)
		b.Head.Wake = time.Unix(1, 0)
		_, err := writer.Append(t.Context(), lease, b)
		assert.NoError(t, err)
	}
	assert.NoError(t, writer.Post(t.Context(), "run", 0, nil))
	for who := <-heard; who != "run"; who = <-heard {
		t.Error("an append was announced")
	}
}

func TestWorkDoesNotReadFinishedRuns(t *testing.T) {
	t.Parallel()
	const finished = 20_000
	ctx := t.Context()
	config, err := pgxpool.ParseConfig(pgtest.Database(t))
	assert.NoError(t, err)
	config.MaxConns = 1
	pool, err := pgxpool.NewWithConfig(ctx, config)
	assert.NoError(t, err)
	defer pool.Close()
	s, err := postgres.OpenPool(ctx, pool)
	assert.NoError(t, err)
	defer func() { assert.NoError(t, s.Close()) }()
	lease, seq := create(t, s, "at work"), int64(0)
	work := func() {
		for range 10 { // often enough for PostgreSQL to settle on a plan
			seq++
			_, err := s.Append(ctx, lease, batch(seq))
			assert.NoError(t, err)
		}
	}
	work()
	_, err = s.Create(ctx, "due", "g", checkpoint.Batch{
		Records: [][]byte{nil}, Head: checkpoint.Head{Status: "paused", Wake: time.Unix(1, 0)}, Release: true,
	})
	assert.NoError(t, err)
	exec(t, s, `INSERT INTO reeve_runs (serial, id, graph, status, step, base, next_seq, epoch, created_by)
		SELECT n, n, 'g', 'done', 0, 0, 0, 0, 0 FROM generate_series(100, 99 + $1) n`, finished)
	rowsRead := func(ctx context.Context) (n int) {
		exec(t, s, "SELECT pg_stat_force_next_flush()")
		assert.NoError(t, pool.QueryRow(ctx, "SELECT seq_tup_read + idx_tup_fetch FROM pg_stat_user_tables WHERE relname = 'reeve_runs'").Scan(&n))
		return n
	}
	for _, stage := range []string{"before the table is analysed", "after"} {
		before := rowsRead(ctx)
		work()
		for _, query := range []checkpoint.Query{{Due: time.Now()}, {Due: time.Now(), Graph: "g"}, {Status: "paused"}} {
			runs, err := s.List(ctx, query)
			if assert.NoError(t, err); len(runs) != 1 {
				t.Errorf("List(%+v) found %d runs", query, len(runs))
			}
		}
		if read := rowsRead(ctx) - before; read == 0 || read > 100 {
			t.Errorf("%s: %d rows were read", stage, read)
		}
		exec(t, s, "ANALYZE")
	}
}
