package graph

import (
	"context"
	"fmt"
	"time"

	"github.com/reeve-go/reeve/internal/dispatch"
)

// ServeConfig holds the settings of [Serve]. The zero value is ready.
type ServeConfig struct {
	// MaxRuns is the most runs that are at work at once. The default is 64.
	MaxRuns int
	// Poll is how often to look for work that the store did not announce, such as
	// a lapsed lease. Timers do not depend on it. The default is a second, or a
	// minute on bbolt and in memory, which announce everything.
	Poll time.Duration
	// Grace is how long the runs at work may go on once the context has ended,
	// before their own contexts are cancelled. The default is no time.
	Grace time.Duration
	// OnError is told of each run that fails or cannot be carried on and, with an
	// empty id, of trouble with the store. It is called from several goroutines.
	// The default logs with [log/slog].
	OnError func(id string, err error)
}

// Serve keeps the graphs' runs going until ctx ends: those that were submitted, cut
// off by a crash, answered or woken, and those whose timer or queued message is
// due. Runs get ctx's values, observers and tracers.
//
// A run that is damaged or does not fit its graph is reported, left as it is, and
// tried again ever more rarely. One whose process dies five times in a row with no
// progress is set aside as failed.
//
// Serve returns once every run it took up has stopped, each ready for its next
// owner. The error is nil unless the arguments are bad or a store was closed.
func Serve(ctx context.Context, cfg ServeConfig, graphs ...Untyped) error {
	d, err := dispatch.New(dispatch.Config(cfg), graphs)
	if err == nil {
		err = d.Serve(ctx)
	}
	if err != nil {
		return fmt.Errorf("graph: serve: %w", err)
	}
	return nil
}
