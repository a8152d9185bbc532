package graph

import (
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/reeve-go/reeve/checkpoint"
	"github.com/reeve-go/reeve/internal/record"
)

// inbox is an owner's place in the messages that others leave for its run. Each
// is a record, which the owner copies to the log and acknowledges in one write.
// Its fields are guarded by the owner's mu.
type inbox struct {
	// reading is held, before mu, by whoever is reading.
	reading sync.Mutex
	// read is the number of the last message copied.
	read int64
	// posted is the highest number heard of, and due says that there may be more.
	posted int64
	due    bool
	// rouse, while tasks run, has the inbox read and the deadlines checked soon.
	rouse   func()
	alarm   *time.Timer
	alarmAt time.Time
}

func (in *inbox) sawPosted(posted int64) {
	if posted > in.read {
		in.posted = max(in.posted, posted)
		if in.rouse != nil {
			in.rouse()
		}
	}
}

func (in *inbox) unread() bool { return in.due || in.posted > in.read }

// readInbox applies new messages. The next flush stores them.
func (r *owner) readInbox() error {
	r.inbox.reading.Lock()
	defer r.inbox.reading.Unlock()
	r.mu.Lock()
	due := r.inbox.unread() && r.leased
	r.inbox.due = r.inbox.due && !due
	heardOf := r.inbox.posted
	r.mu.Unlock()
	if !due {
		return nil
	}
	messages, err := r.store.Inbox(r.background, r.id)

	r.mu.Lock()
	defer r.mu.Unlock()
	if err == nil {
		err = r.applyMessages(messages)
	}
	if err == nil && r.inbox.read < heardOf {
		err = fmt.Errorf("%w: message %d is missing", ErrDamaged, heardOf)
	}
	if err != nil {
		r.breakDown(fmt.Errorf("reading the inbox: %w", err))
		return r.broken
	}
	if r.facts.Cancelling {
		r.stopTasks(ErrCancelled)
	}
	for p := range r.pools {
		p.restartAnswered()
	}
	return nil
}

func (r *owner) applyMessages(messages []checkpoint.Record) error {
	for _, message := range messages {
		if message.Seq <= r.inbox.read {
			continue
		}
		rec, err := record.Open(r.id, record.InInbox, message.Data)
		if err != nil {
			return err
		}
		if err := r.add(*rec); err != nil {
			return err
		}
		r.inbox.read = message.Seq
		r.pauseAsked = r.pauseAsked || rec.Signal == record.SignalPause && r.interrupt != nil
	}
	return nil
}

// answer takes the answers that pick returns; pick runs with mu held. The owner
// posts them like anyone else, because the inbox's order is what picks one winner
// among several answers to a question.
func (r *owner) answer(pick func() ([]record.Answer, error)) error {
	for {
		r.mu.Lock()
		answers, err := pick()
		after := r.inbox.read
		r.mu.Unlock()
		if err != nil || len(answers) == 0 {
			return err
		}
		err = post(r.background, r.store, r.id, after, record.Record{Answers: answers})
		if err != nil && !errors.Is(err, checkpoint.ErrSequence) {
			return fmt.Errorf("storing the answers: %w", err)
		}
		r.mu.Lock()
		r.inbox.due = true
		r.mu.Unlock()
		if readErr := r.readInbox(); readErr != nil || err == nil {
			return readErr
		}
	}
}

// expire gives overdue questions their default answers, and ends overdue sleeps.
func (r *owner) expire() error {
	if r.store == nil {
		return nil
	}
	return r.answer(func() ([]record.Answer, error) {
		var answers []record.Answer
		for _, waiting := range r.facts.Waiting() {
			if now := r.now(); r.leased && waiting.Overdue(now) {
				answers = append(answers, record.Answer{
					At: waiting.At, Ref: waiting.Ref, ID: waiting.ID, Value: waiting.Default, By: byDeadline, Time: now,
				})
			}
		}
		return answers, nil
	})
}

// setAlarm has the deadlines checked at the first of them. The caller holds mu.
func (r *owner) setAlarm(deadline time.Time) {
	if r.inbox.rouse == nil || deadline.IsZero() || r.inbox.alarm != nil && !deadline.Before(r.inbox.alarmAt) {
		return
	}
	r.inbox.stopAlarm()
	r.inbox.alarm, r.inbox.alarmAt = time.AfterFunc(time.Until(deadline), r.inbox.rouse), deadline
}

func (in *inbox) stopAlarm() {
	if in.alarm != nil {
		in.alarm.Stop()
		in.alarm = nil
	}
}

// listen keeps up with the inbox and the deadlines while tasks run, until stop is
// called. It needs a goroutine only while there is something to read.
func (r *owner) listen() (stop func()) {
	if r.store == nil {
		return func() {}
	}
	l := &listener{run: r}
	r.mu.Lock()
	r.inbox.rouse = l.rouse
	r.setAlarm(r.facts.Deadline())
	r.mu.Unlock()
	unwatch := r.store.Watch(r.id, l.rouse)
	return func() {
		unwatch()
		l.stop()
		r.mu.Lock()
		defer r.mu.Unlock()
		r.inbox.rouse = nil
		r.inbox.stopAlarm()
	}
}

// listener runs one reader at a time, and once more if it was roused meanwhile.
type listener struct {
	run *owner

	mu                       sync.Mutex
	roused, reading, stopped bool
	readers                  sync.WaitGroup
}

func (l *listener) rouse() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.roused = true
	if !l.reading && !l.stopped {
		l.reading = true
		l.readers.Go(l.read)
	}
}

func (l *listener) read() {
	r := l.run
	for l.takeRousing() {
		r.mu.Lock()
		r.inbox.due = true
		r.mu.Unlock()
		err := r.readInbox()
		if err == nil {
			err = r.expire()
		}
		r.mu.Lock()
		if err != nil {
			r.breakDown(err)
		} else if r.leased && r.flush() == nil {
			r.inbox.stopAlarm()
			r.setAlarm(r.facts.Deadline())
		}
		r.mu.Unlock()
	}
}

func (l *listener) takeRousing() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.reading, l.roused = l.roused && !l.stopped, false
	return l.reading
}

func (l *listener) stop() {
	l.mu.Lock()
	l.stopped = true
	l.mu.Unlock()
	l.readers.Wait()
}
