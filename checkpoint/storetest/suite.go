package storetest

import (
	"errors"
	"fmt"
	"reflect"
	"testing"
	"time"

	"github.com/reeve-go/reeve/checkpoint"
)

// patience bounds the wait for something that must happen.
const patience = 30 * time.Second

// suite is one subtest and its store. Its methods fail the test on an error.
type suite struct {
	*testing.T
	config Config
	store  checkpoint.Store
}

func batch(seq int64, records ...string) checkpoint.Batch {
	b := checkpoint.Batch{Seq: seq, Head: checkpoint.Head{Status: "running", Step: int(seq)}}
	for _, r := range records {
		b.Records = append(b.Records, []byte(r))
	}
	return b
}

func releasing(b checkpoint.Batch, status string, wake time.Time) checkpoint.Batch {
	b.Release, b.Head.Status, b.Head.Wake = true, status, wake
	return b
}

func acking(b checkpoint.Batch, ack int64) checkpoint.Batch {
	b.Ack = ack
	return b
}

// counted returns the records from one number up to another, each holding its own.
func counted(from, to int64) []string {
	var records []string
	for seq := from; seq < to; seq++ {
		records = append(records, fmt.Sprint(seq))
	}
	return records
}

func second[T any](_ T, err error) error { return err }

func (s *suite) ok(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (s *suite) refused(what string, err, want error) {
	s.Helper()
	if !errors.Is(err, want) {
		s.Errorf("%s: got error %v, want %v", what, err, want)
	}
}

func equal[T any](s *suite, what string, got, want T) {
	s.Helper()
	if !reflect.DeepEqual(got, want) {
		s.Errorf("%s: got %.500s, want %.500s", what, fmt.Sprint(got), fmt.Sprint(want))
	}
}

func (s *suite) create(id string, first checkpoint.Batch) checkpoint.Lease {
	s.Helper()
	lease, err := s.store.Create(s.Context(), id, "g", first)
	s.ok(err)
	return lease
}

func (s *suite) acquire(id string) checkpoint.Lease {
	s.Helper()
	lease, _, err := s.store.Acquire(s.Context(), id)
	s.ok(err)
	return lease
}

func (s *suite) tryAcquire(id string) error {
	_, _, err := s.store.Acquire(s.Context(), id)
	return err
}

func (s *suite) release(lease checkpoint.Lease) {
	s.Helper()
	s.ok(s.store.Release(s.Context(), lease))
}

func (s *suite) append(lease checkpoint.Lease, b checkpoint.Batch) (posted int64) {
	s.Helper()
	posted, err := s.store.Append(s.Context(), lease, b)
	s.ok(err)
	return posted
}

func (s *suite) tryAppend(lease checkpoint.Lease, b checkpoint.Batch) error {
	return second(s.store.Append(s.Context(), lease, b))
}

func (s *suite) post(id, message string) {
	s.Helper()
	s.ok(s.store.Post(s.Context(), id, checkpoint.Any, []byte(message)))
}

func (s *suite) info(id string) checkpoint.Info {
	s.Helper()
	info, err := s.store.Info(s.Context(), id)
	s.ok(err)
	return comparableInfo(info)
}

// comparableInfo evens out time zones, which a store need not keep.
func comparableInfo(i checkpoint.Info) checkpoint.Info {
	i.Wake, i.Created, i.Updated = i.Wake.UTC(), i.Created.UTC(), i.Updated.UTC()
	return i
}

func (s *suite) texts(records []checkpoint.Record, first int64) []string {
	s.Helper()
	var texts []string
	for i, r := range records {
		equal(s, "a record's Seq", r.Seq, first+int64(i))
		texts = append(texts, string(r.Data))
	}
	return texts
}

func (s *suite) wantLog(id string, first int64, want ...string) {
	s.Helper()
	var log []checkpoint.Record
	for from := int64(0); len(log) <= len(want); from = log[len(log)-1].Seq + 1 {
		page, err := s.store.Read(s.Context(), id, from, 100)
		if s.ok(err); len(page) == 0 {
			break
		}
		log = append(log, page...)
	}
	equal(s, fmt.Sprintf("the log of %.20q", id), s.texts(log, first), want)
	info := s.info(id)
	equal(s, "First and Next", [2]int64{info.First, info.Next}, [2]int64{first, first + int64(len(want))})
}

func (s *suite) wantInbox(id string, acked int64, want ...string) {
	s.Helper()
	messages, err := s.store.Inbox(s.Context(), id)
	s.ok(err)
	equal(s, fmt.Sprintf("the inbox of %.20q", id), s.texts(messages, acked+1), want)
	info := s.info(id)
	equal(s, "Acked and Posted", [2]int64{info.Acked, info.Posted}, [2]int64{acked, acked + int64(len(want))})
}

func (s *suite) wantList(query checkpoint.Query, want ...string) {
	s.Helper()
	infos, err := s.store.List(s.Context(), query)
	s.ok(err)
	var ids []string
	for _, info := range infos {
		ids = append(ids, info.ID)
	}
	equal(s, fmt.Sprintf("List(%+v)", query), ids, want)
}

// wantLost checks that a lease can do nothing to a run whose next record is seq.
func (s *suite) wantLost(lease checkpoint.Lease, seq int64) {
	s.Helper()
	ctx, lost := s.Context(), checkpoint.ErrLeaseLost
	s.refused("Append", s.tryAppend(lease, batch(seq, "stale")), lost)
	s.refused("Renew", second(s.store.Renew(ctx, lease)), lost)
	s.refused("Trim", s.store.Trim(ctx, lease, checkpoint.Record{Seq: seq - 1, Data: []byte("stale")}), lost)
	s.refused("Delete", s.store.Delete(ctx, lease), lost)
	s.release(lease)
}

func (s *suite) wantRising(earlier, later checkpoint.Lease) {
	s.Helper()
	if later.Epoch <= earlier.Epoch {
		s.Errorf("epoch %d came after %d", later.Epoch, earlier.Epoch)
	}
}
