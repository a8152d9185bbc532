package storetest

import (
	"slices"
	"time"

	"github.com/reeve-go/reeve/checkpoint"
)

func listFilters(s *suite) {
	s.wantList(checkpoint.Query{})
	for _, r := range [][3]string{
		{"c", "g", "done"}, {"a", "gg", "paused"}, {"e", "g", "paused"}, {"b", "gg", "done"}, {"d", "g", "running"},
	} {
		s.ok(second(s.store.Create(s.Context(), r[0], r[1], releasing(batch(0, "x"), r[2], time.Time{}))))
	}
	s.wantList(checkpoint.Query{}, "d", "b", "e", "a", "c")
	s.wantList(checkpoint.Query{Graph: "g"}, "d", "e", "c")
	s.wantList(checkpoint.Query{Status: "paused"}, "e", "a")
	s.wantList(checkpoint.Query{Graph: "gg", Status: "done"}, "b")
	s.wantList(checkpoint.Query{Graph: "none"})
	s.wantList(checkpoint.Query{Graph: "g\x00"})
	s.wantList(checkpoint.Query{Status: "\xff"})
	s.wantList(checkpoint.Query{Status: "pause"})
	s.wantList(checkpoint.Query{Graph: "g", Before: s.info("d").Serial, Limit: 1}, "e")

	lease := s.acquire("a")
	s.append(lease, batch(1, "y"))
	s.append(lease, batch(2, "z"))
	s.wantList(checkpoint.Query{Status: "paused"}, "e")
	s.wantList(checkpoint.Query{Status: "running"}, "d", "a")
	infos, err := s.store.List(s.Context(), checkpoint.Query{})
	s.ok(err)
	for _, info := range infos {
		equal(s, "Info from List", comparableInfo(info), s.info(info.ID))
	}
}

func listPages(s *suite) {
	ids := counted(0, 105)
	for i, id := range ids {
		s.create(id, releasing(batch(0, "x"), []string{"done", "paused", "failed"}[i%3], time.Unix(int64(1+i*7%10), 0)))
	}
	slices.Reverse(ids)
	s.wantList(checkpoint.Query{}, ids[:100]...)
	s.wantList(checkpoint.Query{Limit: 5000}, ids...)
	for _, query := range []checkpoint.Query{{Limit: 35}, {Limit: 20, Graph: "g", Due: time.Now()}} {
		for page := range slices.Chunk(ids, query.Limit) {
			s.wantList(query, page...)
			query.Before = s.info(page[len(page)-1]).Serial
		}
		s.wantList(query)
	}
}

func listDue(s *suite) {
	now := time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	due := checkpoint.Query{Due: now}
	for _, r := range []struct {
		id   string
		wake time.Time
	}{
		{"exact", now}, {"never", time.Time{}}, {"later", now.Add(time.Microsecond)}, {"long ago", time.Unix(-5, 0)}, {"epoch", time.Unix(0, 0)},
	} {
		s.create(r.id, releasing(batch(0, "x"), "paused", r.wake))
	}
	s.wantList(due, "epoch", "long ago", "exact")
	s.wantList(checkpoint.Query{Due: now.Add(time.Hour)}, "epoch", "long ago", "later", "exact")
	s.wantList(checkpoint.Query{Due: now, Status: "done"})
	s.wantList(checkpoint.Query{Due: now, Graph: "other"})

	for _, id := range []string{"never", "later", "exact"} {
		s.post(id, "m")
	}
	s.wantList(due, "epoch", "long ago", "later", "never", "exact")
	epoch, never := s.acquire("epoch"), s.acquire("never")
	s.wantList(checkpoint.Query{Due: now, Limit: 3}, "long ago", "later", "exact")
	s.release(epoch)
	s.append(never, acking(releasing(batch(1, "y"), "done", time.Time{}), 1))
	s.append(s.acquire("long ago"), releasing(batch(1, "y"), "paused", now.Add(time.Hour)))
	s.wantList(due, "epoch", "later", "exact")
}
