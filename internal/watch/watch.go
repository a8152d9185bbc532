// Package watch keeps the callbacks that a store calls when a run has news.
package watch

import "sync"

// Set holds callbacks by run ID; those under the empty ID watch every run. The
// zero value is ready, and safe for concurrent use.
type Set struct {
	mu   sync.RWMutex
	byID map[string]map[*func()]struct{}
}

// Add registers notify. Once stop has returned, notify is not called again.
func (s *Set) Add(id string, notify func()) (stop func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.byID == nil {
		s.byID = map[string]map[*func()]struct{}{}
	}
	if s.byID[id] == nil {
		s.byID[id] = map[*func()]struct{}{}
	}
	s.byID[id][&notify] = struct{}{}
	return func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.byID[id], &notify)
		if len(s.byID[id]) == 0 {
			delete(s.byID, id)
		}
	}
}

// Posted tells the watchers of one run, and those of every run.
func (s *Set) Posted(id string) {
	s.call(id)
	s.Due()
}

// Due tells only the watchers of every run.
func (s *Set) Due() { s.call("") }

// All tells everyone, for when news may have been missed.
func (s *Set) All() {
	s.mu.RLock()
	defer s.mu.RUnlock()
	for _, watchers := range s.byID {
		for notify := range watchers {
			(*notify)()
		}
	}
}

func (s *Set) call(id string) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	for notify := range s.byID[id] {
		(*notify)()
	}
}
