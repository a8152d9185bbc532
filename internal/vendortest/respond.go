package vendortest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
)

// Fault spoils the answer to one valid request. The zero Fault spoils nothing.
type Fault struct {
	// Status, if set, is sent at once, and the model is not asked.
	Status int
	// RetryAfter is the header of that name, and Body replaces the vendor's error body.
	RetryAfter, Body string
	// Break, if set, stops the model's answer half-way.
	Break Break
}

// Break is a way for an answer to stop early.
type Break int

// The ways for an answer to stop early.
const (
	// Cut ends the response as if it were complete.
	Cut Break = iota + 1
	// Drop closes the connection.
	Drop
	// ErrorEvent reports an error in the stream, and then ends the stream in the usual way.
	ErrorEvent
	// Stall sends no more until the client goes away.
	Stall
)

// Inject queues faults: each of the next valid requests meets one.
func (s *Server) Inject(faults ...Fault) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.faults = append(s.faults, faults...)
}

func (s *Server) fail(w http.ResponseWriter, status int, message string) {
	s.refuse(w, Fault{Status: status, Body: encode(s.api.errorBody(status, message))})
}

func (s *Server) refuse(w http.ResponseWriter, f Fault) {
	if f.RetryAfter != "" {
		w.Header().Set("Retry-After", f.RetryAfter)
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(f.Status)
	_, _ = io.WriteString(w, cmp.Or(f.Body, encode(s.api.errorBody(f.Status, "injected fault"))))
}

func (s *Server) respond(w http.ResponseWriter, r *http.Request, c call, a answer, f Fault) {
	failure := s.api.errorBody(http.StatusServiceUnavailable, "injected fault")
	var pieces, errorEnding []string
	if c.stream {
		w.Header().Set("Content-Type", "text/event-stream")
		for _, event := range s.api.events(c, a) {
			pieces = append(pieces, frame(event))
		}
		errorEnding = slices.Concat(pieces[:len(pieces)/2], []string{frame(failure)}, pieces[len(pieces)-1:])
	} else {
		w.Header().Set("Content-Type", "application/json")
		body := encode(s.api.whole(c, a))
		pieces, errorEnding = []string{body[:len(body)/2], body[len(body)/2:]}, []string{encode(failure)}
	}
	switch f.Break {
	case Cut, Drop, Stall:
		pieces = pieces[:len(pieces)/2]
	case ErrorEvent:
		pieces = errorEnding
	}
	for _, piece := range pieces {
		_, _ = io.WriteString(w, piece) // A client may leave.
		_ = http.NewResponseController(w).Flush()
	}
	switch f.Break {
	case Drop:
		panic(http.ErrAbortHandler)
	case Stall:
		<-r.Context().Done()
	}
}

// frame writes a server-sent event. A string is sent as it is.
func frame(event any) string {
	fields, isObject := event.(object)
	switch {
	case !isObject:
		return fmt.Sprintf("data: %s\n\n", event)
	case fields["type"] != nil:
		return fmt.Sprintf("event: %s\ndata: %s\n\n", fields["type"], encode(fields))
	}
	return fmt.Sprintf("data: %s\n\n", encode(fields))
}

func encode(value object) string {
	data, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return string(data)
}

// pieces cuts text up as a stream would, into some eight parts or fewer.
func pieces(text string) []string {
	runes := []rune(text)
	var parts []string
	for part := range slices.Chunk(runes, max(4, len(runes)/8)) {
		parts = append(parts, string(part))
	}
	return parts
}

// stopReason picks among a vendor's three words for why an answer ended.
func (a answer) stopReason(cut, calls, done string) string {
	switch {
	case a.Cut:
		return cut
	case len(a.Calls) > 0:
		return calls
	}
	return done
}
