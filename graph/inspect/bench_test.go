package inspect_test

import (
	"encoding/json"
	"fmt"
	"net/http/httptest"
	"testing"

	"github.com/reeve-go/reeve/checkpoint"
	"github.com/reeve-go/reeve/graph/inspect"
)

// BenchmarkPage times each view from a change of address until its content shows,
// among 100,000 runs of which 1,000 wait for an answer and one has 10,000 steps.
func BenchmarkPage(b *testing.B) {
	chromium, ctx, store := openBrowser(b), b.Context(), checkpoint.NewMemory()
	counting, tickets := counter(store, idle), support(store)
	for i := 1; i < 100_000; i++ {
		if i%100 == 1 {
			must(tickets.Start(ctx, fmt.Sprint("ticket-", i), json.RawMessage(`{"cents": 1}`)))
		} else {
			must(counting.Start(ctx, fmt.Sprint("count-", i), nil))
		}
	}
	must(counting.Start(ctx, "long", json.RawMessage(`{"to": 10000}`)))
	server := httptest.NewServer(must(inspect.New(inspect.Config{}, counting, tickets)))
	b.Cleanup(server.Close)
	p := openTab(b, chromium, server.URL)

	for _, view := range []struct{ name, hash, selector, text string }{
		{"runs", "#/runs", "td", "long"},
		{"paused", "#/runs?status=paused&before=50000", "td", "ticket-49901"},
		{"inbox", "#/inbox", ".question", "ticket-99901"},
		{"timeline", "#/runs/long", ".steps", "10,000"},
		{"path", "#/runs/long", ".visits", "10,000"},
		{"state", "#/runs/long/state?step=7000", ".state-body", "7000"},
	} {
		b.Run(view.name, func(b *testing.B) {
			p := tab{b, p.ctx}
			for b.Loop() {
				b.StopTimer()
				p.visit("#/start")
				p.sees("h1", "Start a run")
				b.StartTimer()
				p.visit(view.hash)
				p.sees(view.selector, view.text)
			}
		})
	}
}
