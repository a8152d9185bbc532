package checkpoint

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/reeve-go/reeve/internal/boltfile"
)

// List implements [Store]. It reads only the runs that it returns, and for
// [Query.Due] those that are due.
func (s *Bolt) List(ctx context.Context, query Query) ([]Info, error) {
	l := lister{query: query, leased: s.leasedSince()}
	err := s.view(ctx, func(t *txn) error {
		l.txn = t
		fromIndex := l.byStatus
		if !query.Due.IsZero() {
			fromIndex = l.byWake
		}
		indexErr := boltfile.Guard(fromIndex)
		if indexErr != nil {
			l.byScan()
		}
		return errors.Join(s.file.Flaw, indexErr, l.damage.err())
	})
	return l.page, fileError("list the runs in "+s.path, err)
}

type lister struct {
	*txn
	query  Query
	leased func(id string) bool
	page   []Info
	damage problems
}

func (l *lister) full() bool { return len(l.page) >= l.query.limit() }

// offer adds a run to the page if it can be read and matches.
func (l *lister) offer(id string, load func(id string) (*boltRun, error)) {
	err := boltfile.Guard(func() error {
		r, err := load(id)
		if err != nil {
			return err
		}
		if r.Leased = l.leased(id); l.query.matches(&r.Info) {
			l.page = append(l.page, r.Info)
		}
		return nil
	})
	if errors.Is(err, ErrNotFound) {
		err = boltfile.DamageError("it is listed, but its own entry is lost")
	}
	if err != nil {
		l.damage.add(fmt.Errorf("run %q: %w", id, err))
	}
}

// byStatus merges the index's groups, one for each graph and status, by Serial.
func (l *lister) byStatus() error {
	groups, err := l.groups()
	for err == nil && len(groups) > 0 && !l.full() {
		newest := 0
		for i := range groups {
			if keyPart(groups[i].key, 2) > keyPart(groups[newest].key, 2) {
				newest = i
			}
		}
		c := &groups[newest]
		l.offer(string(c.value), l.loadRun)
		key := c.key
		c.back()
		if err = c.err; !sameGroup(key, c.key) {
			groups = slices.Delete(groups, newest, newest+1)
		}
	}
	return err
}

func sameGroup(key, other []byte) bool { return bytes.HasPrefix(other, key[:16]) }

// groups returns a cursor on the newest wanted run of each group that matches.
func (l *lister) groups() ([]cursor, error) {
	q := l.query
	wantGraph, wantStatus := nameHash(q.Graph), nameHash(q.Status)
	var from []byte
	if q.Graph != "" {
		from = l.key(wantGraph)
	}
	var groups []cursor
	for {
		c, first := l.seek(indexTable, from)
		if c.err != nil || first == nil || q.Graph != "" && keyPart(first, 0) != wantGraph {
			return groups, c.err
		}
		graph, status := keyPart(first, 0), keyPart(first, 1)
		from = l.key(graph, status, math.MaxInt64)
		if q.Status != "" && status != wantStatus {
			continue
		}
		if c, _ = l.seek(indexTable, l.key(graph, status, cmp.Or(q.Before, math.MaxInt64))); c.err != nil {
			return nil, c.err
		}
		if sameGroup(first, c.key) {
			groups = append(groups, c)
		}
	}
}

func (l *lister) byWake() error {
	type candidate struct {
		serial int64
		id     []byte
	}
	var due []candidate
	c, _ := l.seek(dueTable, l.key(l.query.Due.UnixMicro(), math.MaxInt64))
	for ; c.key != nil; c.back() {
		if serial := keyPart(c.key, 1); l.query.Before == 0 || serial < l.query.Before {
			due = append(due, candidate{serial, c.value})
		}
	}
	slices.SortFunc(due, func(a, b candidate) int { return cmp.Compare(b.serial, a.serial) })
	for i := 0; i < len(due) && !l.full(); i++ {
		if id := string(due[i].id); !l.leased(id) {
			l.offer(id, l.loadRun)
		}
	}
	return c.err
}

// byScan starts again without the indexes, when one of them is damaged.
func (l *lister) byScan() {
	l.page, l.damage = nil, problems{}
	keepNewest := func() {
		slices.SortFunc(l.page, func(a, b Info) int { return cmp.Compare(b.Serial, a.Serial) })
		l.page = l.page[:min(len(l.page), l.query.limit())]
	}
	l.damage.add(l.scan(runsTable, func(id, row []byte) {
		l.offer(string(id), func(id string) (*boltRun, error) { return l.decodeRun(id, row) })
		if len(l.page)/2 > l.query.limit() {
			keepNewest()
		}
	}))
	keepNewest()
}
