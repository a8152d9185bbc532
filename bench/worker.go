package main

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/reeve-go/reeve/checkpoint/postgres"
	"github.com/reeve-go/reeve/graph"
	"github.com/reeve-go/reeve/graph/cluster"
)

// workerVariable holds a workerJob, and makes this program a worker.
const workerVariable = "REEVE_BENCH_WORKER"

type workerJob struct {
	URL     string `json:"url"`
	Work    loop   `json:"work"`
	MaxRuns int    `json:"max_runs"`
}

// withWorkers keeps n worker processes for the length of use, and returns how
// many routing decisions each made. If one fails, use's context ends.
func withWorkers(ctx context.Context, job workerJob, n int, use func(context.Context) error) ([]int, error) {
	group, ctx := errgroup.WithContext(ctx)
	routed := make([]int, n)
	finished := make(chan struct{})
	var starting sync.WaitGroup
	for i := range routed {
		starting.Add(1)
		ready := sync.OnceFunc(starting.Done)
		group.Go(func() (err error) {
			defer ready()
			if routed[i], err = job.run(ctx, ready, finished); err != nil {
				return fmt.Errorf("worker %d: %w", i+1, err)
			}
			return nil
		})
	}
	group.Go(func() error {
		defer close(finished)
		starting.Wait()
		return use(ctx)
	})
	return routed, group.Wait()
}

// run starts a worker process, and stops it once finished is closed.
func (job workerJob) run(ctx context.Context, ready func(), finished <-chan struct{}) (routed int, err error) {
	self, err := os.Executable()
	if err != nil {
		return 0, err
	}
	encoded, err := json.Marshal(job)
	if err != nil {
		return 0, err
	}
	cmd := exec.CommandContext(ctx, self)
	cmd.Env, cmd.Stderr = append(os.Environ(), workerVariable+"="+string(encoded)), os.Stderr
	stdin, err := cmd.StdinPipe()
	if err != nil {
		return 0, err
	}
	stdout, err := cmd.StdoutPipe()
	if err != nil {
		return 0, err
	}
	if err := cmd.Start(); err != nil {
		return 0, err
	}
	go func() {
		<-finished
		_ = stdin.Close() // Wait has closed it if the worker died
	}()
	output := bufio.NewReader(stdout)
	if _, err = output.ReadString('\n'); err == nil {
		ready()
		_, err = fmt.Fscan(output, &routed)
	}
	if exit := cmd.Wait(); exit != nil {
		return 0, exit
	}
	return routed, err
}

// beWorker serves until its input ends, so that it never outlives the benchmark.
// It prints a line when it is ready, and at the end its routing decisions.
func beWorker(ctx context.Context, encoded string) (err error) {
	var job workerJob
	if err := json.Unmarshal([]byte(encoded), &job); err != nil {
		return err
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	go func() {
		_, _ = io.Copy(io.Discard, os.Stdin) // an error ends the input too
		stop()
	}()
	store, err := postgres.Open(ctx, job.URL)
	if err != nil {
		return err
	}
	defer closeInto(&err, store)
	var routed atomic.Int64
	g, err := compileLoop(job.Work, func(work loop) graph.Router[loopState] {
		return graph.RouteFunc(func(_ context.Context, s loopState) ([]graph.Route, error) {
			routed.Add(1)
			return work.route(s), nil
		}, loopTargets...)
	}, store)
	if err != nil {
		return err
	}
	err = cluster.Serve(ctx, cluster.Config{MaxRuns: job.MaxRuns, Ready: func() { fmt.Println("ready") }}, g.Untyped())
	fmt.Println(routed.Load())
	return err
}
