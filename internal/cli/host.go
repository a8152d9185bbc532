package cli

import (
	"context"
	"encoding/json"

	"github.com/spf13/cobra"

	"github.com/reeve-go/reeve/graph"
	"github.com/reeve-go/reeve/nodes"
	"github.com/reeve-go/reeve/nodes/teamfile"
)

// host carries a run on: this process, a server, or whoever finds it in the store.
type host interface {
	begin(ctx context.Context, t turn) (storedRun, error)
	resume(ctx context.Context, id string, answers []graph.Answer) (storedRun, error)
}

// workFlags are what run and resume share.
type workFlags struct {
	model, outDir          string
	detach, quiet, noInput bool
}

func (f *workFlags) addTo(cmd *cobra.Command) {
	addModelFlag(cmd, &f.model)
	flags := cmd.Flags()
	flags.StringVar(&f.outDir, "out", "", "save the reports' files in this `folder` (default "+defaultOutDir+"/ID)")
	flags.BoolVar(&f.detach, "detach", false, "leave the work to a worker or a server, and print the run's ID")
	flags.BoolVarP(&f.quiet, "quiet", "q", false, "show no progress")
	flags.BoolVar(&f.noInput, "no-input", false, "pause at a question even on a terminal")
}

func (a *app) runsHere(work *workFlags) bool { return !work.detach && a.place.server == "" }

func (a *app) hostFor(ctx context.Context, file *teamfile.File, work *workFlags) (_ host, graphName string, _ error) {
	if a.place.server != "" {
		g, err := compileTeam(file, nil)
		if err != nil {
			return nil, "", err
		}
		r, err := a.remoteFor(ctx, g.Name(), work)
		return r, g.Name(), err
	}
	store, err := a.openStore(ctx, creating)
	if err != nil {
		return nil, "", err
	}
	g, err := compileTeam(file, store)
	if err != nil {
		return nil, "", err
	}
	if work.detach {
		return detached{g.Runs(), g}, g.Name(), nil
	}
	return local{g, a.progress(work)}, g.Name(), nil
}

// turn is a request to a team.
type turn struct {
	id, request string
	origin      origin
	// first is set when the run does not exist yet.
	first bool
}

// apply puts the request into a team's state, which may be empty.
func (t turn) apply(raw json.RawMessage) (json.RawMessage, error) {
	var state nodes.State
	if len(raw) > 0 {
		if err := json.Unmarshal(raw, &state); err != nil {
			return nil, err
		}
	}
	state.Request = t.request
	if err := nodes.NewValue[origin](originKey).Set(&state, t.origin); err != nil {
		return nil, err
	}
	return json.Marshal(state)
}

// local runs a team in this process.
type local struct {
	graph    graph.Untyped
	progress func(graph.Event)
}

func (l local) begin(ctx context.Context, t turn) (storedRun, error) {
	return l.graph.Continue(graph.Observe(ctx, l.progress), t.id, t.apply)
}

func (l local) resume(ctx context.Context, id string, answers []graph.Answer) (storedRun, error) {
	return l.graph.Resume(graph.Observe(ctx, l.progress), id, answers...)
}

// detached only stores work, for a worker or a server to find.
type detached struct {
	runs *graph.Runs
	// graph is needed only to begin a turn.
	graph graph.Untyped
}

func (d detached) begin(ctx context.Context, t turn) (storedRun, error) {
	if err := d.graph.SubmitTurn(ctx, t.id, t.apply); err != nil {
		return storedRun{}, err
	}
	return d.runs.Load(context.WithoutCancel(ctx), t.id)
}

func (d detached) resume(ctx context.Context, id string, answers []graph.Answer) (storedRun, error) {
	err := d.runs.Answer(ctx, id, answers...)
	if err == nil {
		err = d.runs.Wake(ctx, id)
	}
	if err != nil {
		return storedRun{}, err
	}
	return d.runs.Load(context.WithoutCancel(ctx), id)
}
