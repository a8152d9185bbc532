package cli

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"iter"
	"os"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/reeve-go/reeve/checkpoint"
	"github.com/reeve-go/reeve/checkpoint/postgres"
	"github.com/reeve-go/reeve/graph"
)

// storedRun is a run of any graph.
type storedRun = graph.Run[json.RawMessage]

// access is what a command does to a store.
type access int

const (
	reading access = iota
	writing
	creating
)

// runSource is the runs of a store or of a server.
type runSource interface {
	List(ctx context.Context, query checkpoint.Query) iter.Seq2[checkpoint.Info, error]
	Load(ctx context.Context, id string) (storedRun, error)
	LoadAt(ctx context.Context, id string, step int) (storedRun, error)
	History(ctx context.Context, id string) iter.Seq2[graph.Checkpoint, error]
	DOT(ctx context.Context, id string) (string, error)
	Mermaid(ctx context.Context, id string) (string, error)
	Answer(ctx context.Context, id string, answers ...graph.Answer) error
	Fork(ctx context.Context, id string, step int, newID string) (storedRun, error)
	Pause(ctx context.Context, id string) error
	Cancel(ctx context.Context, id string) error
	Delete(ctx context.Context, id string) error
	Prune(ctx context.Context, config graph.PruneConfig) ([]graph.Pruned, error)
	Export(ctx context.Context, w io.Writer, ids ...string) (int, error)
}

func (a *app) openRuns(ctx context.Context, need access) (runSource, error) {
	if a.place.server != "" {
		return a.dial()
	}
	store, err := a.openStore(ctx, need)
	if err != nil {
		return nil, err
	}
	return graph.NewRuns(store), nil
}

// onRuns makes the action of a command that works on a store and through a server alike.
func (a *app) onRuns(need access, do func(ctx context.Context, runs runSource, args []string) error) runFunc {
	return a.action(func(ctx context.Context, args []string) error {
		runs, err := a.openRuns(ctx, need)
		if err != nil {
			return err
		}
		return do(ctx, runs, args)
	})
}

// openStore opens the store, once, until the command ends.
func (a *app) openStore(ctx context.Context, need access, pgOptions ...postgres.Option) (checkpoint.Store, error) {
	if a.store != nil {
		return a.store, nil
	}
	if err := a.checkStore(need); err != nil {
		return nil, err
	}
	var store interface {
		checkpoint.Store
		io.Closer
	}
	var err error
	if a.place.isPostgres() {
		store, err = openPostgres(ctx, a.place.db, need, pgOptions)
	} else {
		store, err = openFile(a.place.db, need)
	}
	if err != nil {
		return nil, err
	}
	a.store = store
	a.atExit(store.Close)
	return store, nil
}

func openFile(path string, need access) (*checkpoint.Bolt, error) {
	var options []checkpoint.Option
	if need == reading {
		options = append(options, checkpoint.ReadOnly())
	}
	store, err := checkpoint.Open(path, options...)
	return store, storeError(err)
}

// openPostgres has the database itself refuse a reader's writes, the making of the tables among them.
func openPostgres(ctx context.Context, url string, need access, options []postgres.Option) (*postgres.Store, error) {
	if need == reading {
		separator := "?"
		if strings.Contains(url, "?") {
			separator = "&"
		}
		url += separator + "default_transaction_read_only=on"
	}
	store, err := postgres.Open(ctx, url, options...)
	if _, malformed := pgxpool.ParseConfig(url); malformed != nil {
		return nil, badUsage("%w", err) // Of the two, only this one hides the password.
	}
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok && need == reading && refusal.Code == readOnlyTransaction {
		return nil, badUsage("this database has no tables for this version of Reeve; 'reeve run', 'worker' and 'import' make them")
	}
	return store, err
}

const readOnlyTransaction = "25006"

func (a *app) checkStore(need access) error {
	if a.place.server != "" {
		return badUsage("this command needs the store itself, so name that with --db; while a server holds the file, stop it or work on a 'reeve backup'")
	}
	if need != creating && a.storeIsMissing() {
		return badUsage("there is no store at %s; 'reeve run' makes one, and --db names another", a.place.db)
	}
	return nil
}

func (a *app) storeIsMissing() bool {
	if a.place.server != "" || a.place.isPostgres() {
		return false
	}
	_, err := os.Stat(a.place.db)
	return errors.Is(err, fs.ErrNotExist)
}

// storeError tells a file that is no good from one that is only in use.
func storeError(err error) error {
	if err == nil || errors.Is(err, checkpoint.ErrLocked) {
		return err
	}
	return badUsage("%w", err)
}
