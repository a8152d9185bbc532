package evals

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"

	"github.com/reeve-go/reeve/nodes"
)

// eachAgent visits the agents of a team at every depth, reviewers included.
func eachAgent(team nodes.Team, visit func(*nodes.Agent)) {
	for _, w := range team.Workers {
		if w.Agent != nil {
			visit(w.Agent)
		}
		if w.Team != nil {
			eachAgent(*w.Team, visit)
		}
		for _, gate := range w.Gates {
			if gate.Reviewer != nil {
				visit(gate.Reviewer)
			}
		}
	}
}

// clone copies all of a valid team that an evaluation changes.
func clone(team nodes.Team) nodes.Team {
	team.Workers = slices.Clone(team.Workers)
	for i := range team.Workers {
		w := &team.Workers[i]
		w.Agent, w.Gates = cloneAgent(w.Agent), slices.Clone(w.Gates)
		for j := range w.Gates {
			w.Gates[j].Reviewer = cloneAgent(w.Gates[j].Reviewer)
		}
		if w.Team != nil {
			w.Team = new(clone(*w.Team))
		}
	}
	return team
}

func cloneAgent(a *nodes.Agent) *nodes.Agent {
	if a == nil {
		return nil
	}
	copied := *a
	copied.Tools = slices.Clone(a.Tools)
	return &copied
}

// stubReport does not echo the brief, which would put the request's words in the answer.
func stubReport(ctx context.Context, worker string) string {
	return cmp.Or(trialOf(ctx).Reports[worker], "The work is done.")
}

// stubWorker looks the same as w to the supervisor, and reports for owner.
func stubWorker(w nodes.Worker, owner string) nodes.Worker {
	return nodes.Worker{
		Name: w.Name, Description: w.Description, Optional: w.Optional, Standby: w.Standby,
		Func: func(ctx context.Context, _ nodes.Brief) (nodes.Report, error) {
			return nodes.Report{Output: stubReport(ctx, owner)}, nil
		},
	}
}

// stubbed is the team with nothing real in it but its routers, plan, merge and supervisor.
func stubbed(team nodes.Team) nodes.Team {
	team.Workers, team.ReviewPlan = slices.Clone(team.Workers), false
	for i, w := range team.Workers {
		team.Workers[i] = stubWorker(w, w.Name)
	}
	return team
}

// stubTools has an agent's tools return the case's results. A tool that has none is
// called if live is set, and otherwise returns its owner's report. Approvals stay.
func stubTools(a *nodes.Agent, owner string, live bool) {
	for i, tool := range a.Tools {
		a.Tools[i].Func = func(ctx context.Context, arguments json.RawMessage) (string, error) {
			if result, ok := trialOf(ctx).Results[tool.Name]; ok {
				return result, nil
			}
			if live {
				return tool.Func(ctx, arguments)
			}
			return stubReport(ctx, owner), nil
		}
	}
}

// briefID is the subtask of a worker that runs alone.
const briefID = "brief"

// alone is the team with no supervisor and no fallbacks. It gives a case's brief to its worker.
func alone(team nodes.Team) nodes.Team {
	team = clone(team)
	eachAgent(team, func(a *nodes.Agent) { stubTools(a, "", true) })
	for i := range team.Workers {
		team.Workers[i].Fallback = ""
	}
	return nodes.Team{
		Name: team.Name, Workers: team.Workers, Context: team.Context, Budget: team.Budget, MaxDepth: team.MaxDepth,
		Plan: func(ctx context.Context, _ nodes.Request) ([]nodes.Delegation, error) {
			c := trialOf(ctx)
			d := nodes.Delegation{ID: briefID, Worker: c.Workers[0], Goal: c.Brief.Goal, Constraints: c.Brief.Constraints, Expect: c.Brief.Expect}
			return []nodes.Delegation{d}, nil
		},
	}
}
