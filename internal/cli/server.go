package cli

import (
	"context"
	"iter"
	"os"
	"slices"

	"github.com/reeve-go/reeve/checkpoint"
	"github.com/reeve-go/reeve/graph"
	"github.com/reeve-go/reeve/internal/api"
)

// server is the runs behind --server.
type server struct{ *api.Client }

func (a *app) dial() (server, error) {
	client, err := api.NewClient(a.place.server, os.Getenv(tokenVariable))
	if err != nil {
		return server{}, badUsage("%w", err)
	}
	return server{client}, nil
}

// List yields the runs of every page, as [graph.Runs.List] does.
func (s server) List(ctx context.Context, query checkpoint.Query) iter.Seq2[checkpoint.Info, error] {
	return func(yield func(checkpoint.Info, error) bool) {
		for {
			page, err := s.Client.List(ctx, query)
			for _, info := range page {
				if !yield(info, nil) {
					return
				}
				query.Before = info.Serial
			}
			if err != nil && !yield(checkpoint.Info{}, err) || len(page) == 0 {
				return
			}
		}
	}
}

// remote has a server carry a run on.
type remote struct {
	server
	graph string
	// progress is nil for a run that is left to the server.
	progress func(graph.Event)
}

// remoteFor refuses a graph that the server could not carry on.
func (a *app) remoteFor(ctx context.Context, graphName string, work *workFlags) (remote, error) {
	s, err := a.dial()
	if err != nil {
		return remote{}, err
	}
	about, err := s.Server(ctx)
	if err != nil {
		return remote{}, err
	}
	r := remote{server: s, graph: graphName}
	if work.detach {
		return r, nil
	}
	r.progress = a.progress(work)
	if !about.Background && !slices.ContainsFunc(about.Graphs, func(g api.Graph) bool { return g.Name == graphName }) {
		return r, badUsage("the server does not have the graph %q; name its team file to 'reeve serve', "+
			"or leave an answer for the program that has it with 'reeve answer'", graphName)
	}
	return r, nil
}

func (r remote) begin(ctx context.Context, t turn) (storedRun, error) {
	state, err := t.apply(nil)
	if err != nil {
		return storedRun{}, err
	}
	if t.first {
		run, err := r.Start(ctx, r.graph, t.id, state)
		return r.await(ctx, run, 0, err)
	}
	return r.goOn(ctx, t.id, func() (api.Run, error) { return r.Continue(ctx, t.id, api.Edit{Patch: state}) })
}

func (r remote) resume(ctx context.Context, id string, answers []graph.Answer) (storedRun, error) {
	return r.goOn(ctx, id, func() (api.Run, error) { return r.Resume(ctx, id, answers...) })
}

func (r remote) goOn(ctx context.Context, id string, request func() (api.Run, error)) (storedRun, error) {
	before, err := r.Get(ctx, id)
	if err != nil {
		return storedRun{}, err
	}
	run, err := request()
	return r.await(ctx, run, before.Records, err)
}

// await shows a run's events from a record on, until the server is through with it.
func (r remote) await(ctx context.Context, taken api.Run, from int64, refusal error) (storedRun, error) {
	if refusal != nil || r.progress == nil {
		return taken.Run, refusal
	}
	shown := 0
	show := func(events iter.Seq2[graph.Event, error]) {
		seen := 0
		for e, err := range events {
			// A broken stream only costs progress: Wait gives the outcome, or the error.
			if err == nil && isProgress(e) {
				if seen++; seen > shown {
					shown = seen
					r.progress(e)
				}
			}
		}
	}
	following, stop := context.WithCancel(ctx)
	followed := make(chan struct{})
	go func() {
		defer close(followed)
		show(r.Follow(following, taken.ID, from))
	}()
	run, err := r.Wait(ctx, taken.ID)
	stop()
	<-followed
	if err != nil {
		return taken.Run, err
	}
	show(r.Events(ctx, taken.ID, from))
	return run.Run, nil
}
