package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"time"
)

// langGraphJob is the input of langgraph/run.js: a loop or a number of tasks.
type langGraphJob struct {
	Loop    *loop   `json:"loop"`
	Tasks   fanOut  `json:"tasks"`
	Storage storage `json:"storage"`
	Delta   bool    `json:"delta"` // keep the log in a delta channel
	Path    string  `json:"path"`
}

func (job langGraphJob) measure(ctx context.Context, t *trial) error {
	if _, err := exec.LookPath("node"); err != nil {
		return fmt.Errorf("%w: needs Node.js", errUnavailable)
	}
	if _, err := os.Stat("langgraph/node_modules/better-sqlite3"); err != nil {
		return fmt.Errorf("%w: run make bench", errUnavailable)
	}
	job.Path = t.storePath()
	input, err := json.Marshal(job)
	if err != nil {
		return err
	}
	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, "node", "langgraph/run.js", string(input))
	cmd.Stderr = &stderr
	cmd.Env = append(os.Environ(), "LANGSMITH_TRACING=false", "LANGSMITH_TRACING_V2=false",
		"LANGCHAIN_TRACING=false", "LANGCHAIN_TRACING_V2=false")
	output, err := cmd.Output()
	if err != nil {
		return fmt.Errorf("%w\n%s", err, &stderr)
	}
	var report struct {
		Elapsed time.Duration `json:"elapsed_ns"`
		Node    string        `json:"node"`
		States  []loopState   `json:"states"`
	}
	if err := json.Unmarshal(output, &report); err != nil {
		return err
	}
	t.software = "Node.js " + report.Node
	if job.Loop != nil {
		t.took(job.Loop.totalSteps(), report.Elapsed)
		return job.Loop.checkAll(report.States)
	}
	t.took(int(job.Tasks), report.Elapsed)
	if err := expect("results", len(report.States), 1); err != nil {
		return err
	}
	return job.Tasks.check(report.States[0].Sum)
}
