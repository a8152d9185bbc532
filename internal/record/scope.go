package record

import "maps"

// forget drops what a router has recorded, so that it decides afresh under new
// keys. What is unfinished stays: a person may be about to answer it, and a call
// that may have been made must not be made again unasked. The scope may be nil.
func (s *Scope) forget() {
	if s == nil {
		return
	}
	for _, question := range s.Questions {
		question.Void = question.Answer != nil
	}
	maps.DeleteFunc(s.Calls, func(_ string, f *Frame) bool { return len(f.Tasks) == 0 })
	for name, intent := range s.Intents {
		intent.Open = intent.Open && s.Effects[name] == nil
		s.Intents[name] = intent
	}
	s.Effects = nil
	s.Generation++
}

// unsettled reports whether a person may be about to answer a question in the
// frame, or nobody knows how one of its calls ended.
func (f *Frame) unsettled() bool {
	return !f.walk(nil, func(place Place) bool {
		for _, scope := range place.Task.Scopes {
			for _, question := range scope.Questions {
				if question.Answer == nil {
					return false
				}
			}
			for name, intent := range scope.Intents {
				if intent.Open && scope.Effects[name] == nil {
					return false
				}
			}
		}
		return true
	})
}

// Changes reports whether a record of these waits would change the scope.
func (s *Scope) Changes(waits *Waits) bool {
	questions, calls := setOf(waits.Questions), setOf(waits.Calls)
	for id, question := range s.Questions {
		if question.Answer == nil && !questions[id] {
			return true
		}
	}
	for name, frame := range s.Calls {
		if len(frame.Tasks) > 0 && frame.Dormant == calls[name] {
			return true
		}
	}
	return false
}

// keepOnly withdraws the questions that are no longer waited for. A nested run keeps
// its progress, in case it is called again. The scope may be nil.
func (s *Scope) keepOnly(waits *Waits) {
	if s == nil {
		return
	}
	questions, calls := setOf(waits.Questions), setOf(waits.Calls)
	maps.DeleteFunc(s.Questions, func(id string, q *Question) bool { return q.Answer == nil && !questions[id] })
	for name, frame := range s.Calls {
		frame.Dormant = !calls[name]
	}
}

func setOf(names []string) map[string]bool {
	set := make(map[string]bool, len(names))
	for _, name := range names {
		set[name] = true
	}
	return set
}
