package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"time"
)

// row is one kind of work, the engines that do it, and what Reeve must reach.
type row struct {
	name, title string
	metrics     []metric
	entries     []*entry
	targets     []target
	// once marks a row of counts, which do not vary between samples.
	once bool
	// everyRound keeps the engines that a target compares side by side in all rounds.
	// It is for samples so short that a few seconds of noise could cover all of one engine's.
	everyRound bool
}

// entry is one engine's part in a row.
type entry struct {
	name    string
	measure measureFunc

	samples  []sample
	software string
	spent    time.Duration
	err      error
}

// measureFunc does the work once, checks the result, and fills in t.sample.
type measureFunc func(ctx context.Context, t *trial) error

// metric is the unit of a figure.
type metric string

const (
	stepRate   metric = "steps/s"
	taskRate   metric = "tasks/s"
	stepTime   metric = "ns/step"
	stepAllocs metric = "allocs/step"
	elapsed    metric = "ms"
	diskUsed   metric = "MB on disk"
	allocated  metric = "MB of heap allocated"
)

type sample map[metric]float64

// trial is one measurement, with an empty directory of its own.
type trial struct {
	dir      string
	sample   sample
	software string // the name and version of an outside program that took part
}

func (t *trial) storePath() string { return filepath.Join(t.dir, "store.db") }

// time measures work, which makes the given number of steps. Setting up and
// checking stay outside it, for every engine.
func (t *trial) time(steps int, work func() error) error {
	var before, after runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&before)
	start := time.Now()
	err := work()
	t.took(steps, time.Since(start))
	runtime.ReadMemStats(&after)
	t.sample[stepAllocs] = float64(after.Mallocs-before.Mallocs) / float64(steps)
	t.sample[allocated] = float64(after.TotalAlloc-before.TotalAlloc) / 1e6
	return err
}

func (t *trial) took(steps int, d time.Duration) {
	t.sample[stepRate] = float64(steps) / d.Seconds()
	t.sample[taskRate] = t.sample[stepRate] // a fan-out counts its tasks as steps
	t.sample[stepTime] = float64(d) / float64(steps)
	t.sample[elapsed] = milliseconds(d)
}

// average records the mean time of n calls as m.
func (t *trial) average(m metric, n int, call func(i int) error) error {
	runtime.GC()
	start := time.Now()
	err := forEach(n, 1, call)
	t.sample[m] = milliseconds(time.Since(start)) / float64(n)
	return err
}

// liveBytes is the size of the Go heap. It leaves out bbolt's mapping of its file.
func liveBytes() float64 {
	runtime.GC()
	runtime.GC() // a sync.Pool keeps its contents for one more collection
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc)
}

func milliseconds(d time.Duration) float64 { return float64(d) / float64(time.Millisecond) }

// errUnavailable marks an engine that cannot run on this machine, which is no failure.
var errUnavailable = errors.New("skipped")

type harness struct {
	rounds   int
	dir      string
	progress io.Writer
}

// measure takes each row's engines in turn, round after round, so that a change
// in the machine's speed touches them all.
func (h harness) measure(ctx context.Context, rows []row) error {
	var failures []error
	for _, r := range rows {
		for round := range h.rounds {
			for _, e := range r.entries {
				if !r.wantsSample(e) {
					continue
				}
				fmt.Fprintf(h.progress, "%s, round %d: %s\n", r.name, round+1, e.name)
				e.err = h.sample(ctx, e)
				if ctx.Err() != nil {
					return context.Cause(ctx)
				}
				if e.err != nil && !errors.Is(e.err, errUnavailable) {
					failures = append(failures, fmt.Errorf("%s, %s: %w", r.name, e.name, e.err))
				}
			}
		}
	}
	return errors.Join(failures...)
}

// wantsSample keeps the benchmark short. What a target is judged on gets at least three samples.
func (r row) wantsSample(e *entry) bool {
	judged := slices.ContainsFunc(r.targets, func(t target) bool { return t.entry == e.name || t.against == e.name })
	switch {
	case e.err != nil:
		return false
	case r.once:
		return len(e.samples) == 0
	case r.everyRound && judged:
		return true
	case len(e.samples) < 3:
		return judged || e.spent < 5*time.Second
	}
	return e.spent < 3*time.Second
}

func (h harness) sample(ctx context.Context, e *entry) (err error) {
	// The usual temporary directory may be in memory, where a sync costs nothing.
	dir, err := os.MkdirTemp(h.dir, ".stores-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir), settle(h.dir)) }()
	t := &trial{dir: dir, sample: sample{}}
	start := time.Now()
	if err := e.measure(ctx, t); err != nil {
		return err
	}
	e.spent += time.Since(start)
	files, err := os.ReadDir(dir)
	if err != nil {
		return err
	}
	for _, file := range files {
		info, err := file.Info()
		if err != nil {
			return err
		}
		t.sample[diskUsed] += float64(bytesOnDisk(info)) / 1e6
	}
	e.samples, e.software = append(e.samples, t.sample), t.software
	return nil
}

func (e *entry) median(m metric) (float64, bool) {
	var values []float64
	for _, s := range e.samples {
		if v, ok := s[m]; ok {
			values = append(values, v)
		}
	}
	if len(values) == 0 || e.err != nil {
		return 0, false
	}
	slices.Sort(values)
	return (values[(len(values)-1)/2] + values[len(values)/2]) / 2, true
}
