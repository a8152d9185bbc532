package cli

import (
	"context"
	"log/slog"

	"github.com/reeve-go/reeve/internal/otelenv"
)

// traced reports the runs under the context as the OTEL_* variables say, and to
// logger if that is set. Trouble with telemetry never stops a run.
func (a *app) traced(ctx context.Context, logger *slog.Logger) context.Context {
	warn := func(err error) { a.log.Printf("warning: %s\n", hideSecrets(err.Error())) }
	ctx, flush, err := otelenv.Start(ctx, otelenv.Options{Version: a.version, Logger: logger, Warn: warn})
	if err != nil {
		warn(err)
	}
	a.atExit(func() error {
		flush()
		return nil
	})
	return ctx
}
