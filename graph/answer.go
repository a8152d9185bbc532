package graph

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"
	"unicode/utf8"

	"github.com/reeve-go/reeve/checkpoint"
	"github.com/reeve-go/reeve/internal/record"
	"github.com/reeve-go/reeve/internal/schema"
)

// Answer answers the [OpenQuestion] with the same ID. It is stored with its time.
type Answer struct {
	ID    string          `json:"id"`
	Value json.RawMessage `json:"value"`
	// By says who answered, for the record. A default answer is by "deadline".
	By string `json:"by,omitempty"`
}

const byDeadline = "deadline"

// Answer stores answers and runs nothing here. If the run is live, the tasks that
// asked start again while their siblings go on; otherwise its next owner finds the
// answers. Of several callers who answer one question, one wins and the others get
// [ErrBadAnswer]. If any answer is bad, none is taken.
func (rs *Runs) Answer(ctx context.Context, id string, answers ...Answer) error {
	var facts *record.Run
	var posted int64
	for {
		if facts == nil {
			loaded, info, err := rs.load(ctx, id)
			if err != nil || len(answers) == 0 {
				return runError(id, err)
			}
			facts, posted = loaded, info.Posted
		}
		checked, err := checkAnswers(facts, answers)
		if err == nil {
			err = post(ctx, rs.store, id, posted, record.Record{Answers: checked})
		}
		if !errors.Is(err, checkpoint.ErrSequence) {
			return runError(id, err)
		}
		// Others have posted first. If their messages are still in the inbox, they
		// are all that has to be read.
		inbox, err := rs.store.Inbox(ctx, id)
		if err != nil || len(inbox) == 0 || inbox[0].Seq > posted+1 || facts.ApplyInbox(id, inbox, posted) != nil {
			facts = nil
		} else {
			posted = inbox[len(inbox)-1].Seq
		}
	}
}

// checkAnswers matches answers with the open questions.
func checkAnswers(facts *record.Run, answers []Answer) ([]record.Answer, error) {
	open := map[string]record.Waiting{}
	for _, waiting := range facts.Waiting() {
		if !waiting.Timer {
			open[waiting.ID] = waiting
		}
	}
	now := time.Now().UTC()
	checked := make([]record.Answer, len(answers))
	for i, answer := range answers {
		question, ok := open[answer.ID]
		if !ok && facts.Cancelling {
			return nil, fmt.Errorf("%w: %w", ErrBadAnswer, ErrCancelled)
		}
		if !ok {
			return nil, fmt.Errorf("%w: no open question has the ID %.100q; it is unknown, or has been answered%s",
				ErrBadAnswer, answer.ID, listOpen(open))
		}
		if err := checkAnswer(question.Question, answer.Value, now); err != nil {
			return nil, fmt.Errorf("%w to question %q (%s): %w", ErrBadAnswer, question.Name, answer.ID, err)
		}
		delete(open, answer.ID)
		checked[i] = record.Answer{At: question.At, Ref: question.Ref, ID: answer.ID, Value: answer.Value, By: validText(answer.By), Time: now}
	}
	return checked, nil
}

func listOpen(open map[string]record.Waiting) (list string) {
	for _, id := range slices.Sorted(maps.Keys(open))[:min(len(open), maxReportedErrors)] {
		list += fmt.Sprintf("; %q is open under the ID %s", open[id].Name, id)
	}
	return list
}

func checkAnswer(question *record.Question, value json.RawMessage, now time.Time) error {
	switch {
	case question.Overdue(now):
		return fmt.Errorf("it is late; the deadline was %s", question.Deadline.Format(time.RFC3339))
	case len(value) == 0:
		return errors.New("it has no value, or had one that cannot be stored, such as NaN or invalid UTF-8")
	case !utf8.Valid(value):
		return errors.New("it is not valid UTF-8")
	}
	if err := checkSize("it", len(value)); err != nil {
		return err
	}
	return schema.Validate(question.Schema, value)
}

// post puts a record in a run's inbox.
func post(ctx context.Context, store checkpoint.Store, id string, after int64, rec record.Record) error {
	rec.Time = time.Now().UTC()
	data, err := new(record.Sealer).Seal(id, record.InInbox, &rec)
	if err != nil {
		return err
	}
	return store.Post(ctx, id, after, data)
}
