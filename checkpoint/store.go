package checkpoint

import (
	"context"
	"time"
)

// Store keeps runs. A run is a log of opaque records, a [Head] that describes
// the log, a lease and an inbox.
//
// Every method is safe for concurrent use, and every write is durable when it
// returns nil. A store neither keeps nor changes a byte slice after the call
// that it came with, and the slices it returns belong to the caller. A method
// that names a missing run returns [ErrNotFound]; one that is given a lease
// that has been released or taken over returns [ErrLeaseLost].
//
// A method whose context has already ended does nothing and returns its error,
// except Release, which works regardless.
type Store interface {
	// Create makes a run from its first batch, whose Seq is 0, and leases it to
	// the caller unless the batch releases it. An ID in use is [ErrExists].
	Create(ctx context.Context, id, graph string, first Batch) (Lease, error)

	// Acquire leases a run under a higher epoch than any it has had. While
	// another lease is held and has not lapsed, it returns [ErrBusy].
	Acquire(ctx context.Context, id string) (Lease, Info, error)

	// Renew extends a lease by its TTL. A lease that has lapsed stays good until
	// someone else acquires the run. It returns the run's [Info.Posted].
	Renew(ctx context.Context, lease Lease) (posted int64, err error)

	// Release ends a lease. Releasing one that has already ended does nothing.
	Release(ctx context.Context, lease Lease) error

	// Append writes a whole batch or none of it, and returns the run's
	// [Info.Posted] as of that write. A batch whose Seq is not the log's next is
	// [ErrSequence], except that repeating the batch that landed last, under the
	// same lease, succeeds and writes nothing, even if it released that lease.
	Append(ctx context.Context, lease Lease, batch Batch) (posted int64, err error)

	// Info describes a run without reading its log.
	Info(ctx context.Context, id string) (Info, error)

	// Read returns up to limit consecutive records, starting at from or at the
	// oldest one kept, whichever is later. It may return fewer to bound memory,
	// and returns none only past the end of the log.
	Read(ctx context.Context, id string, from int64, limit int) ([]Record, error)

	// List returns the runs that match, newest first. A run that cannot be read
	// hides no other: List returns the rest with an [ErrDamaged] error.
	List(ctx context.Context, query Query) ([]Info, error)

	// Post puts a message in a run's inbox and needs no lease. Messages are
	// numbered from 1. Unless after is [Any] it must equal [Info.Posted], or
	// Post returns [ErrSequence].
	Post(ctx context.Context, id string, after int64, data []byte) error

	// Inbox returns, in order, the messages that no batch has acknowledged.
	Inbox(ctx context.Context, id string) ([]Record, error)

	// Watch calls notify soon after a Post to the run, until stop is called. With
	// an empty id it does so for every run, and also when a run is left due (see
	// [Query.Due]) by a write or a release. It is a hint: calls may be spurious
	// or, across a network, lost. notify must not block, or call the store or stop.
	Watch(id string, notify func()) (stop func())

	// Trim removes the records before first.Seq and replaces that record's data,
	// all at once. It raises [Head.Base] to first.Seq if it was lower. A record
	// that the log does not hold is [ErrSequence].
	Trim(ctx context.Context, lease Lease, first Record) error

	// Delete removes a run with its log and inbox, and ends the lease.
	Delete(ctx context.Context, lease Lease) error
}

// Any lets [Store.Post] add a message whatever the inbox holds.
const Any int64 = -1

// Lease is the right to write one run.
type Lease struct {
	ID string
	// Epoch is never used twice for an ID, even after the run is deleted.
	Epoch int64
	// TTL is how long the lease lasts unless it is renewed. Zero means until it
	// is released or the store is closed.
	TTL time.Duration
}

// Record is one entry of a log, numbered from 0, or of an inbox, from 1.
type Record struct {
	Seq  int64
	Data []byte
}

// Head is what a run's owner says about its log. Every batch replaces it.
type Head struct {
	Status string
	Step   int
	// Base is the record from which the run's present can be rebuilt.
	Base int64
	// Wake is when the run next needs an owner; zero for never. Stores keep it
	// to the microsecond.
	Wake time.Time
}

// Batch is one atomic write.
type Batch struct {
	// Seq is the number of the first record.
	Seq int64
	// Records holds at least one record.
	Records [][]byte
	Head    Head
	// Ack removes the inbox's messages up to this number. It never moves back,
	// nor past the last message.
	Ack int64
	// Release ends the lease with this write, but only if that leaves the inbox
	// empty, so that an owner never walks away from a message it has not seen.
	Release bool
}

// Info describes a stored run.
type Info struct {
	ID    string
	Graph string
	Head
	// Serial is positive, and rises with each run that the store creates.
	Serial int64
	// The log holds the records from First up to, but not including, Next.
	First, Next int64
	// Posted counts the messages ever put in the inbox, and Acked those removed.
	Posted, Acked int64
	// Leased reports a lease that is held and has not lapsed.
	Leased bool
	// Created and Updated are the times of the first batch and of the latest.
	Created, Updated time.Time
}

// Query selects runs. A zero field matches every run.
type Query struct {
	Graph  string
	Status string
	// Due keeps the runs that need an owner at this time: they are not leased,
	// and either their Wake has come or their inbox holds a message.
	Due time.Time
	// Before keeps the runs with a lower Serial. For the next page, set it to
	// the Serial of the last run returned.
	Before int64
	// Limit is the size of a page; the default is 100. A shorter page is the last.
	Limit int
}
