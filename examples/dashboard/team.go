package main

import (
	"context"
	"strings"

	"github.com/reeve-go/reeve/nodes"
)

// The files that the workers hand each other.
const cleanFile, chartFile, textsFile = "clean.csv", "chart.png", "texts.json"

// newTeam returns a team whose request is the path of a CSV file.
func newTeam(c cleaner) nodes.Team {
	return nodes.Team{
		Name: "dashboard",
		Workers: []nodes.Worker{
			{Name: "data", Func: c.work},
			{Name: "chart", Func: chart, Gates: []nodes.Gate{{Worker: "checker"}}, Revisions: 4},
			{Name: "checker", Func: check, Standby: true},
		},
		Plan: func(_ context.Context, r nodes.Request) ([]nodes.Delegation, error) {
			return []nodes.Delegation{
				{Worker: "data", Goal: r.Text},
				{Worker: "chart", Goal: "Chart the table.", After: []string{"data"}},
			}, nil
		},
		Merge: func(_ context.Context, _ nodes.Request, subtasks []nodes.Subtask) (string, error) {
			var lines []string
			for _, sub := range subtasks {
				lines = append(append(lines, sub.Report.Summary), sub.Report.Evidence...)
			}
			return strings.Join(lines, "\n"), nil
		},
	}
}
