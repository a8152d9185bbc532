// Package storetest checks that a [checkpoint.Store] keeps its contract. Every
// store in Reeve passes it, and so must one that you write:
//
//	func TestStore(t *testing.T) {
//		storetest.Run(t, storetest.Config{
//			Open: func(t *testing.T) checkpoint.Store { return checkpoint.NewMemory() },
//		})
//	}
package storetest

import (
	"testing"
	"time"

	"github.com/reeve-go/reeve/checkpoint"
)

// Config tells [Run] how to handle one kind of store.
type Config struct {
	// Open returns a new, empty store, and closes it when the test ends. Its
	// leases must outlast a test.
	Open func(t *testing.T) checkpoint.Store

	// Reopen closes a store and returns another on the same data. Leave it nil
	// for a store that keeps nothing.
	Reopen func(t *testing.T, store checkpoint.Store) checkpoint.Store

	// Elapse ages every lease in a store by d, by sleeping if there is no better
	// way. A store whose leases have a TTL must set it.
	Elapse func(t *testing.T, store checkpoint.Store, d time.Duration)
}

// Run checks each rule of the contract in a subtest, on a store of its own.
func Run(t *testing.T, config Config) {
	t.Helper()
	for _, rule := range []struct {
		name  string
		check func(*suite)
	}{
		{"CreateDescribesTheRun", createDescribesTheRun},
		{"CreateRefuses", createRefuses},
		{"MissingRunIsNotFound", missingRunIsNotFound},
		{"AppendReplacesTheHead", appendReplacesTheHead},
		{"AppendChecksTheSequence", appendChecksTheSequence},
		{"RepeatedBatchWritesNothing", repeatedBatchWritesNothing},
		{"ReadFromAnyPosition", readFromAnyPosition},
		{"RecordsAreOpaque", recordsAreOpaque},
		{"SlicesAreNotShared", slicesAreNotShared},
		{"RunsAreApart", runsAreApart},
		{"Trim", trim},
		{"Delete", deleteRun},
		{"EndedContextWritesNothing", endedContextWritesNothing},
		{"OneOwnerAtATime", oneOwnerAtATime},
		{"EndedLeaseIsLost", endedLeaseIsLost},
		{"LeasesLapse", leasesLapse},
		{"ReopeningKeepsEverything", reopeningKeepsEverything},
		{"Inbox", inbox},
		{"ReleaseNeedsAnEmptyInbox", releaseNeedsAnEmptyInbox},
		{"WatchHearsPosts", watchHearsPosts},
		{"WatchHearsDueRuns", watchHearsDueRuns},
		{"ListFilters", listFilters},
		{"ListPages", listPages},
		{"ListDue", listDue},
		{"ConcurrentRuns", concurrentRuns},
		{"OneOfManyWins", oneOfManyWins},
		{"NoMessageIsLeftBehind", noMessageIsLeftBehind},
	} {
		t.Run(rule.name, func(t *testing.T) {
			rule.check(&suite{T: t, config: config, store: config.Open(t)})
		})
	}
}
