package graph

import (
	"context"
	"encoding/json"
	"fmt"
	"strconv"
	"time"

	"github.com/reeve-go/reeve/internal/record"
	"github.com/reeve-go/reeve/internal/schema"
)

// Question is something that a task asks a person, with a payload of type Q and an
// answer of type A. It holds nothing but its name, so declare it once and share it.
type Question[Q, A any] struct{ name string }

// NewQuestion declares a question. Its name is stored with runs, and shown to people.
func NewQuestion[Q, A any](name string) Question[Q, A] { return Question[Q, A]{validText(name)} }

// Name returns the name that [OpenQuestion.Name] has for this question.
func (q Question[Q, A]) Name() string { return q.name }

// Ask returns the answer if there is one. Otherwise it records the question and
// returns an error that wraps [ErrPaused]: the task pauses whatever it returns,
// and runs again from its top when the answer comes.
//
// The question's ID depends on the task and the payload, so an answer never counts
// for another payload or a later visit to the node. Asking the same again in one
// attempt is a new question.
func (q Question[Q, A]) Ask(ctx context.Context, payload Q) (A, error) {
	return q.ask(ctx, payload, record.Question{}, 0)
}

// AskWithin is [Question.Ask] with a deadline, d from when the question is first
// asked. After it answers are refused, and the run's next owner takes fallback.
func (q Question[Q, A]) AskWithin(ctx context.Context, payload Q, d time.Duration, fallback A) (A, error) {
	value, err := marshal(fallback)
	if err != nil {
		var none A
		return none, Permanent(fmt.Errorf("graph: the default answer to question %q cannot be stored: %w", q.name, err))
	}
	return q.ask(ctx, payload, record.Question{Default: value}, d)
}

// Answer makes an answer for [Graph.Resume] or [Graph.Answer]. They refuse one
// whose value cannot be stored.
func (q Question[Q, A]) Answer(id string, a A) Answer {
	value, _ := marshal(a) // an answer with no value is reported when it is given
	return Answer{ID: id, Value: value}
}

func (q Question[Q, A]) ask(ctx context.Context, payload Q, asked record.Question, within time.Duration) (answer A, err error) {
	s := scopeOf(ctx)
	if s == nil {
		return answer, fmt.Errorf("graph: question %q was asked outside a run; pass Ask the context that the node was given", q.name)
	}
	c := codecFor[A]()
	asked.Name = q.name
	if err = c.err; err == nil {
		asked.Schema, err = schema.For[A]()
	}
	if err == nil {
		asked.Payload, err = marshal(payload)
	}
	if err != nil {
		return answer, Permanent(fmt.Errorf("graph: question %q cannot be stored: %w", q.name, err))
	}
	id, value, err := s.await(asked, within)
	if err != nil {
		return answer, err
	}
	if err := c.plan.DecodeKnown(value, &answer); err != nil {
		var none A
		return none, s.reopen(id, err)
	}
	return answer, nil
}

// Sleep returns once d has passed since the task first got here. Until then it
// returns an error that wraps [ErrPaused], as [Question.Ask] does: the run holds no
// goroutine, and [Serve] or a later [Graph.Resume] carries it on. With no store, or
// outside a run, Sleep blocks.
func Sleep(ctx context.Context, name string, d time.Duration) error {
	s := scopeOf(ctx)
	if s == nil || s.nest.run.store == nil {
		if !wait(ctx, d) {
			return ctx.Err()
		}
		return nil
	}
	_, _, err := s.await(record.Question{Name: validText(name), Timer: true, Default: json.RawMessage("true")}, d)
	return err
}

// await returns the answer to a question, or opens it and marks the scope as waiting.
func (s *scope) await(asked record.Question, within time.Duration) (id string, answer json.RawMessage, err error) {
	topic := s.identify("topic", s.name, asked.Name, string(asked.Payload))
	if !s.lock() {
		return "", nil, errTaskEnded
	}
	defer s.unlock()
	r := s.nest.run
	id = s.identify("question", topic, strconv.Itoa(s.count(topic)))[:questionIDLength]
	stored := s.stored().Questions[id]
	for stored != nil && stored.Void {
		id = s.identify("question", id)[:questionIDLength]
		stored = s.stored().Questions[id]
	}
	switch {
	case stored != nil && stored.Answer != nil:
		return id, stored.Answer, nil
	case stored != nil:
		return id, nil, s.waitFor(id, stored)
	}
	asked.Asked = r.now()
	if asked.Default != nil {
		asked.Deadline = asked.Asked.Add(within)
		if within <= 0 {
			asked.Answer = asked.Default
		}
	}
	var paused error
	if asked.Answer == nil {
		paused = s.waitFor(id, &asked)
	}
	if err := r.write(record.Record{At: s.nest.at, Ask: &record.Ask{Ref: s.ref, ID: id, Question: asked}}); err != nil {
		return id, nil, err
	}
	return id, asked.Answer, paused
}

// questionIDLength is short enough to type, and IDs need differ only within a run.
const questionIDLength = 16

// waitFor needs the lock.
func (s *scope) waitFor(id string, question *record.Question) error {
	s.open = append(s.open, id)
	s.markWaiting()
	s.nest.run.setAlarm(question.Deadline)
	if question.Timer {
		return fmt.Errorf("%w: sleeping in %q until %s", ErrPaused, question.Name, question.Deadline.Format(time.RFC3339))
	}
	return fmt.Errorf("%w: waiting for the answer to question %q", ErrPaused, question.Name)
}

// reopen drops an answer that fitted the question's schema but not its Go type, so
// that a person can give another.
func (s *scope) reopen(id string, cause error) error {
	if !s.lock() {
		return errTaskEnded
	}
	defer s.unlock()
	r := s.nest.run
	question := *s.stored().Questions[id]
	if string(question.Answer) == string(question.Default) {
		return Permanent(fmt.Errorf("graph: %w: the default answer to question %q: %w", ErrIncompatible, question.Name, cause))
	}
	question.Answer = nil
	r.badAnswer = fmt.Errorf("%w to question %q (%s), which is open again: %w", ErrBadAnswer, question.Name, id, cause)
	paused := s.waitFor(id, &question)
	if err := r.write(record.Record{At: s.nest.at, Ask: &record.Ask{Ref: s.ref, ID: id, Question: question}}); err != nil {
		return err
	}
	return paused
}
