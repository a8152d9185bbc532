package graph

import (
	"errors"
	"fmt"
	"slices"

	"github.com/reeve-go/reeve/internal/record"
)

// adopt gives a stored frame its types. It refuses, before anything runs or is
// dropped, one that needs what this graph no longer has.
func (g *Graph[S]) adopt(place nest) (*level[S], error) {
	l := &level[S]{g: g, nest: place}
	if place.frame.Graph != g.name {
		return nil, fmt.Errorf("%w: it belongs to graph %q, not %q", ErrIncompatible, place.frame.Graph, g.name)
	}
	data, err := l.upgradedState()
	if err != nil {
		return nil, err
	}
	r := place.run
	r.mu.Lock()
	tasks := slices.Clone(place.frame.Tasks)
	problems := g.missingNodes(place.frame)
	if len(place.at) == 0 {
		problems = append(problems, g.checkQueue(r.facts))
	}
	r.mu.Unlock()

	l.state, l.size = new(S), len(data)
	if err := g.plan.Decode(data, l.state); err != nil {
		problems = append(problems, fmt.Errorf("its state: %w", err))
	}
	if errors.Join(problems...) == nil {
		for i := range tasks {
			if err := l.decodeTask(&tasks[i]); err != nil {
				problems = append(problems, fmt.Errorf("its task of node %q: %w", tasks[i].Node, err))
				break
			}
		}
	}
	if err := errors.Join(problems...); err != nil {
		return nil, fmt.Errorf("%w: %w; restore what is missing, or add a migration with SetVersion", ErrIncompatible, err)
	}

	r.mu.Lock()
	for i := range tasks {
		task := &place.frame.Tasks[i]
		task.In, task.Out, task.Earlier = tasks[i].In, tasks[i].Out, tasks[i].Earlier
	}
	place.frame.State = record.State{Live: l}
	r.nextSnapshotAt = max(r.nextSnapshotAt, snapshotGain*len(data))
	r.mu.Unlock()
	return l, l.adoptCalls()
}

func (g *Graph[S]) checkQueue(facts *record.Run) error {
	for _, message := range facts.Queue {
		if _, err := g.editFor(Message(message)); err != nil {
			return err
		}
	}
	return nil
}

// adoptInbox reads the inbox, and refuses the messages that adopt would have.
func (l *level[S]) adoptInbox() error {
	if err := l.run.readInbox(); err != nil || l.run.facts.Cancelling {
		return err
	}
	if err := l.g.checkQueue(l.run.facts); err != nil {
		return fmt.Errorf("%w: %w", ErrIncompatible, err)
	}
	return nil
}

func (g *Graph[S]) missingNodes(frame *record.Frame) (problems []error) {
	reported := map[string]bool{End: true}
	for name := range frame.NodeNames() {
		if g.nodes[*name] == nil && !reported[*name] {
			reported[*name] = true
			problems = append(problems, fmt.Errorf("it needs node %q, which graph %q does not have", *name, g.name))
		}
	}
	return problems
}

// decodeTask fills in a task's typed inputs and output.
func (l *level[S]) decodeTask(task *record.Task) (err error) {
	task.Earlier = slices.Clone(task.Earlier)
	for i := range task.Earlier {
		if err := l.decodeInput(&task.Earlier[i]); err != nil {
			return err
		}
	}
	sent := l.g.nodes[task.Node].sent
	switch {
	case (sent != nil) != task.Sent():
		return errors.New("the node has changed between plain and sent")
	case task.Status != record.Done && sent != nil:
		return l.decodeInput(&task.Assignment)
	case task.Status != record.Done || task.Caught || task.Out != nil && l.run.store == nil:
	case sent != nil:
		task.Out, err = sent.output.decode(task.Output)
	case len(task.Output) == 0:
		task.Out = l.state
	default:
		edited := new(S)
		task.Out, err = edited, l.g.plan.Apply(edited, l.state, task.Output)
	}
	return err
}

func (l *level[S]) decodeInput(held *record.Assignment) (err error) {
	sent := l.g.nodes[held.Node].sent
	switch {
	case sent == nil:
		return fmt.Errorf("node %q is no longer a sent node", held.Node)
	case held.Input != nil: // with no store, the input was never anything but typed
		held.In, err = sent.input.decode(held.Input)
	}
	return err
}

// adoptCalls adopts the nested runs whose graphs are declared with Calls. Any other
// is checked when its task calls it.
func (l *level[S]) adoptCalls() error {
	for i := range l.frame.Tasks {
		task := &l.frame.Tasks[i]
		declared := l.g.nodes[task.Node].calls
		if len(declared) == 0 {
			continue
		}
		for hop, frame := range task.Calls(i) {
			// A name that two declared graphs share does not tell which was called.
			matches := slices.DeleteFunc(slices.Clone(declared), func(sub Untyped) bool { return sub.Name() != frame.Graph })
			if len(matches) != 1 {
				continue
			}
			if err := matches[0].graph.adoptNested(nest{run: l.run, frame: frame, at: append(slices.Clip(l.at), hop)}); err != nil {
				return fmt.Errorf("in call %q of node %q: %w", hop.Call, task.Node, err)
			}
		}
	}
	return nil
}

func (g *Graph[S]) adoptNested(place nest) error {
	_, err := g.adopt(place)
	return err
}
