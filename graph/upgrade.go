package graph

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"maps"
	"slices"

	"github.com/reeve-go/reeve/checkpoint"
	"github.com/reeve-go/reeve/internal/record"
	"github.com/reeve-go/reeve/internal/state"
)

// Migration takes a stored run from one version of its graph to the next.
type Migration struct {
	// From is the version that it applies to. The result has version From+1.
	From int
	// Nodes maps old node names to new ones.
	Nodes map[string]string
	// State, if set, rewrites the state's JSON. It may be called more than once.
	State func(json.RawMessage) (json.RawMessage, error)
}

// SetVersion declares the graph's version, which is 0 by default and is stored
// with each run. A run of an older version goes through the migrations in order,
// as a checkpoint of its own, when it is next written; a version with none is
// passed as it is. A run of a newer version is [ErrIncompatible].
//
// Adding a node or a state field needs no new version.
func (b *Builder[S]) SetVersion(version int, migrations ...Migration) {
	b.version, b.migrations = version, slices.Clone(migrations)
}

func (c *compiler[S]) addMigrations(migrations []Migration) {
	if c.g.version < 0 {
		c.report("the version cannot be negative")
	}
	c.g.migrations = map[int]Migration{}
	for _, m := range migrations {
		if _, taken := c.g.migrations[m.From]; taken || m.From < 0 || m.From >= c.g.version {
			c.report("migration from version %d: give at most one for each version from 0 to %d", m.From, c.g.version-1)
		}
		m.Nodes = maps.Clone(m.Nodes)
		c.g.migrations[m.From] = m
	}
}

// upgradedState returns the JSON of a stored frame's state, after adding the
// checkpoint that migrates the frame if it needs one.
func (l *level[S]) upgradedState() ([]byte, error) {
	r := l.run
	r.mu.Lock()
	data, err := stateJSON(l.frame)
	stored := *l.frame
	stored.Tasks = slices.Clone(stored.Tasks)
	r.mu.Unlock()
	if err != nil || stored.Version == l.g.version {
		return data, err
	}
	c, data, err := l.g.migration(&stored, data)
	if err != nil {
		return nil, err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	return data, l.addCheckpoint(c)
}

// migrateInPlace shows loaded facts as this version would have them. A newer
// version's are shown as they are.
func (g *Graph[S]) migrateInPlace(facts *record.Run) error {
	if facts.Root.Version >= g.version {
		return nil
	}
	data, err := stateJSON(&facts.Root)
	if err != nil {
		return err
	}
	c, _, err := g.migration(&facts.Root, data)
	if err != nil {
		return err
	}
	defer func() { facts.Root.Step-- }() // nothing has been stored
	return facts.Apply(&record.Record{Checkpoint: c})
}

// migration returns the checkpoint that brings a frame to this version, and its state.
func (g *Graph[S]) migration(frame *record.Frame, data []byte) (*record.Checkpoint, []byte, error) {
	if frame.Version > g.version {
		return nil, nil, fmt.Errorf("%w: it has version %d of graph %q, and this program has version %d",
			ErrIncompatible, frame.Version, g.name, g.version)
	}
	var steps []Migration
	for _, from := range slices.Sorted(maps.Keys(g.migrations)) {
		if from >= frame.Version {
			steps = append(steps, g.migrations[from])
		}
	}
	migrated, err := migrateState(steps, data)
	if err != nil {
		return nil, nil, err
	}
	c := &record.Checkpoint{
		Step: frame.Step + 1, Cause: record.CauseMigrate, Version: g.version, Changes: state.Replace(migrated),
		Rebased: map[int]json.RawMessage{}, Renamed: renames(steps, frame),
	}
	for i := range frame.Tasks {
		// A finished task's changes are in the old terms, so migrate the state that it left.
		if task := &frame.Tasks[i]; task.Status == record.Done && !task.Sent() && len(task.Output) > 0 {
			edited, err := record.Patched(data, task.Output)
			if err == nil {
				edited, err = migrateState(steps, edited)
			}
			if err != nil {
				return nil, nil, err
			}
			c.Rebased[i] = state.Replace(edited)
		}
	}
	return c, migrated, nil
}

func migrateState(steps []Migration, data json.RawMessage) (json.RawMessage, error) {
	for _, m := range steps {
		if m.State == nil {
			continue
		}
		err := guard(func() (err error) {
			if data, err = m.State(slices.Clone(data)); err == nil && !json.Valid(data) {
				return errors.New("it returned invalid JSON")
			}
			return err
		})
		if err != nil {
			return nil, fmt.Errorf("%w: the migration from version %d: %w", ErrIncompatible, m.From, err)
		}
	}
	return data, nil
}

func renames(steps []Migration, frame *record.Frame) map[string]string {
	renamed := map[string]string{}
	for old := range frame.NodeNames() {
		name := *old
		for _, m := range steps {
			if to, ok := m.Nodes[name]; ok {
				name = to
			}
		}
		if name != *old {
			renamed[*old] = name
		}
	}
	return renamed
}

// Stranded is a stored run that a graph could not carry on.
type Stranded struct {
	ID     string `json:"id"`
	Status Status `json:"status"`
	Reason string `json:"reason"`
}

// Stranded yields the stored runs of this graph's name that it would refuse to
// resume or continue, newest first. It writes nothing, so call it on a new version
// before that is deployed.
func (g *Graph[S]) Stranded(ctx context.Context) iter.Seq2[Stranded, error] {
	return func(yield func(Stranded, error) bool) {
		for info, err := range g.runs.List(ctx, checkpoint.Query{Graph: g.name}) {
			if err == nil && Status(info.Status) != Cancelled {
				err = runError(info.ID, g.tryAdopt(ctx, info.ID))
			}
			switch {
			case errors.Is(err, ErrIncompatible):
				if !yield(Stranded{info.ID, Status(info.Status), errorText(errors.Unwrap(err))}, nil) {
					return
				}
			case err != nil && !errors.Is(err, ErrNotFound) && !yield(Stranded{}, err):
				return
			}
		}
	}
}

func (g *Graph[S]) tryAdopt(ctx context.Context, id string) (err error) {
	r := newOwner(ctx, nil, id)
	if r.facts, _, err = g.runs.load(ctx, id); err != nil {
		return err
	}
	return g.adoptNested(r.rootNest())
}
