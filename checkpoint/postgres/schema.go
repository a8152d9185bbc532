package postgres

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/reeve-go/reeve/checkpoint"
)

// migrations lead from each version of the tables to the next. Only ever append.
//
// No index covers a column that an ordinary step or a renewal changes, so those
// updates stay within their page.
var migrations = [...]string{`
CREATE TABLE {schema}.reeve_version (version integer NOT NULL);
INSERT INTO {schema}.reeve_version VALUES (0);

CREATE SEQUENCE {schema}.reeve_numbers;

CREATE TABLE {schema}.reeve_runs (
	serial      bigint PRIMARY KEY,
	id          text COLLATE "C" NOT NULL UNIQUE,
	graph       text COLLATE "C" NOT NULL,
	status      text COLLATE "C" NOT NULL,
	step        bigint NOT NULL,
	base        bigint NOT NULL,
	wake        timestamptz,
	first_seq   bigint NOT NULL DEFAULT 0,
	batch_seq   bigint NOT NULL DEFAULT 0,
	next_seq    bigint NOT NULL,
	posted      bigint NOT NULL DEFAULT 0,
	acked       bigint NOT NULL DEFAULT 0,
	due         timestamptz GENERATED ALWAYS AS (CASE WHEN posted > acked THEN '-infinity' ELSE wake END) STORED,
	epoch       bigint NOT NULL,
	lease_until timestamptz,
	created_by  bigint NOT NULL,
	acquired_by bigint,
	created     timestamptz NOT NULL DEFAULT now(),
	updated     timestamptz NOT NULL DEFAULT now()
) WITH (fillfactor = 70);
CREATE INDEX reeve_runs_status ON {schema}.reeve_runs (status, serial);
CREATE INDEX reeve_runs_graph ON {schema}.reeve_runs (graph, serial);
CREATE INDEX reeve_runs_due ON {schema}.reeve_runs (due) WHERE due IS NOT NULL;

CREATE TABLE {schema}.reeve_log (
	run   bigint NOT NULL,
	seq   bigint NOT NULL,
	epoch bigint NOT NULL,
	data  bytea NOT NULL,
	PRIMARY KEY (run, seq)
);

CREATE TABLE {schema}.reeve_inbox (
	run       bigint NOT NULL REFERENCES {schema}.reeve_runs ON DELETE CASCADE,
	seq       bigint NOT NULL,
	posted_by bigint NOT NULL,
	data      bytea,
	PRIMARY KEY (run, seq),
	CONSTRAINT reeve_inbox_once UNIQUE (run, posted_by)
);`,
}

// migrate changes nothing, and needs no right to, when the tables are current.
func (s *Store) migrate(ctx context.Context) error {
	return pgx.BeginTxFunc(ctx, s.pool, pgx.TxOptions{IsoLevel: pgx.ReadCommitted}, func(tx pgx.Tx) error {
		exec := func(sql string, args ...any) error {
			_, err := tx.Exec(ctx, s.sql.expand(sql), args...)
			return err
		}
		// The timeout frees the lock if this process stalls while it holds it.
		if err := exec(`SELECT set_config('idle_in_transaction_session_timeout', '10s', true),
			pg_advisory_xact_lock(hashtext('{channel}'))`); err != nil {
			return err
		}
		var hasSchema, hasTables bool
		var version int
		err := tx.QueryRow(ctx, `SELECT EXISTS (SELECT FROM pg_namespace WHERE nspname = $1),
			EXISTS (SELECT FROM pg_tables WHERE schemaname = $1 AND tablename = 'reeve_version')`,
			s.schema).Scan(&hasSchema, &hasTables)
		switch {
		case err != nil:
		case hasTables:
			err = tx.QueryRow(ctx, s.sql.expand(`SELECT version FROM {schema}.reeve_version`)).Scan(&version)
		case !hasSchema:
			err = exec(`CREATE SCHEMA {schema}`)
		}
		switch {
		case err != nil || version == len(migrations):
			return err
		case version > len(migrations):
			return fmt.Errorf("%w (version %d, not %d); upgrade Reeve", checkpoint.ErrNewerFormat, version, len(migrations))
		case version < 0:
			return fmt.Errorf("%w: the tables' version is %d", checkpoint.ErrDamaged, version)
		}
		for _, migration := range migrations[version:] {
			if err := exec(migration); err != nil {
				return err
			}
		}
		return exec(`UPDATE {schema}.reeve_version SET version = $1`, len(migrations))
	})
}
