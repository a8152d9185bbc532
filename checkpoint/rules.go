package checkpoint

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"time"
)

// This file holds the rules of the contract that Memory and Bolt share.

const (
	defaultListLimit = 100
	maxReadRecords   = 1024
)

var (
	errEmptyBatch = errors.New("a batch needs at least one record")
	// errGone answers a lease whose run has been deleted: both causes are true.
	errGone = fmt.Errorf("%w (%w)", ErrNotFound, ErrLeaseLost)
)

// micro drops what a store does not keep of a time.
func micro(t time.Time) time.Time { return time.UnixMicro(t.UnixMicro()).UTC() }

func checkCreate(id string, first Batch) error {
	if err := CheckID(id); err != nil {
		return err
	}
	return new(Info).checkBatch(first)
}

func (i *Info) checkBatch(b Batch) error {
	if len(b.Records) == 0 {
		return errEmptyBatch
	}
	if b.Seq != i.Next {
		return fmt.Errorf("%w: the batch starts at record %d, but the next is %d", ErrSequence, b.Seq, i.Next)
	}
	return nil
}

// apply describes the run as b leaves it, and reports whether b ends the lease.
func (i *Info) apply(b Batch, now time.Time) (release bool) {
	i.Head = b.Head
	i.Wake = micro(b.Head.Wake)
	i.Next += int64(len(b.Records))
	i.Acked = min(max(i.Acked, b.Ack), i.Posted)
	i.Updated = now
	return b.Release && i.Acked == i.Posted
}

// endsWith reports whether b would have left the run as it is, given the
// records of the batch that landed last.
func (i *Info) endsWith(b Batch, last [][]byte) bool {
	b.Head.Wake = micro(b.Head.Wake)
	return b.Seq+int64(len(b.Records)) == i.Next && b.Head == i.Head && slices.EqualFunc(b.Records, last, bytes.Equal)
}

func (i *Info) checkPost(after int64) error {
	if after != Any && after != i.Posted {
		return fmt.Errorf("%w: the message was to follow number %d, but the last is %d", ErrSequence, after, i.Posted)
	}
	return nil
}

func (i *Info) checkTrim(seq int64) error {
	if seq < i.First || seq >= i.Next {
		return fmt.Errorf("%w: cannot trim to record %d of a log that holds %d to %d", ErrSequence, seq, i.First, i.Next-1)
	}
	return nil
}

// page bounds a Read to the records from start up to, but not including, end.
func (i *Info) page(from int64, limit int) (start, end int64) {
	if limit <= 0 || limit > maxReadRecords {
		limit = maxReadRecords
	}
	start = min(max(from, i.First), i.Next)
	return start, min(start+int64(limit), i.Next)
}

// wantsOwner reports whether the run is due, or will be, when it is not leased.
func (i *Info) wantsOwner() bool { return i.Posted > i.Acked || !i.Wake.IsZero() }

func (q Query) matches(i *Info) bool {
	return (q.Graph == "" || q.Graph == i.Graph) &&
		(q.Status == "" || q.Status == i.Status) &&
		(q.Before == 0 || i.Serial < q.Before) &&
		(q.Due.IsZero() || !i.Leased && (i.Posted > i.Acked || !i.Wake.IsZero() && !i.Wake.After(q.Due)))
}

func (q Query) limit() int {
	if q.Limit <= 0 {
		return defaultListLimit
	}
	return q.Limit
}
