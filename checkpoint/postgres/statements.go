package postgres

import (
	"crypto/sha256"
	"fmt"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
)

// statements fills in the braces in this package's SQL. Every write is one
// statement, so a process that stalls holds no lock.
type statements struct {
	expand func(string) string
	// append is expanded once, because every step runs it.
	append string
}

// What a notification says: a run is due, or, before its ID, a run has a message.
const (
	dueNews    = "d"
	postedNews = "p"
)

func newStatements(schema string, lease time.Duration) statements {
	const leased = `coalesce(lease_until > clock_timestamp(), false)`
	sum := sha256.Sum256([]byte(schema))
	channel := fmt.Sprintf("reeve_%x", sum[:8])
	quoted := pgx.Identifier{schema}.Sanitize()
	numbers := strings.NewReplacer(`'`, `''`, `\`, `\\`).Replace(quoted + ".reeve_numbers")
	expand := strings.NewReplacer(
		"{schema}", quoted,
		"{channel}", channel,
		"{number}", "nextval(E'"+numbers+"')",
		"{expiry}", fmt.Sprintf("clock_timestamp() + interval '1 microsecond' * %d", lease.Microseconds()),
		"{leased}", leased,
		"{held}", `id = $1 AND epoch = $2 AND lease_until IS NOT NULL`,
		"{announce if due}", `CASE WHEN lease_until IS NULL AND due IS NOT NULL THEN pg_notify('`+channel+`', '`+dueNews+`')::text END`,
		"{info}", `id, graph, status, step, base, wake, serial, first_seq, next_seq, posted, acked, `+leased+`, created, updated`,
	).Replace
	return statements{expand: expand, append: expand(appendSQL)}
}
