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
	r := s.nest.run
	if s.spend == nil {
		s.spend = map[string]int64{}
	}
	if r.meters == nil {
		r.meters = map[string]int64{}
	}
	meter = validText(meter)
	s.spend[meter] += n
	r.meters[meter] += n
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
