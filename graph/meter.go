package graph

import "context"

// Spend adds n to one of the run's meters. Meters count across all tasks, depths,
// attempts and turns. The amount is stored with the enclosing [Do], even one that
// fails, so a replay does not count it again; outside a Do it counts each time the
// code runs. Outside a run, Spend does nothing.
func Spend(ctx context.Context, meter string, n int64) {
	s := scopeOf(ctx)
	if s == nil || n == 0 || !s.lock() {
		return
	}
	defer s.unlock()
	meter = validText(meter)
	addTo(&s.nest.run.meters, meter, n)
	addTo(&s.attempt.spend, meter, n) // which stores it if the Do never ends
	if s.parent != nil {
		addTo(&s.spend, meter, n)
	}
}

func addTo(meters *map[string]int64, meter string, n int64) {
	if *meters == nil {
		*meters = map[string]int64{}
	}
	if (*meters)[meter] += n; (*meters)[meter] == 0 {
		delete(*meters, meter)
	}
}

// Spent returns a meter's total, with what running tasks have spent so far.
func Spent(ctx context.Context, meter string) int64 {
	s := scopeOf(ctx)
	if s == nil {
		return 0
	}
	r := s.nest.run
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.meters[validText(meter)]
}
