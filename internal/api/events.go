package api

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/reeve-go/reeve/graph"
)

// The SSE event types besides the unnamed one, which is a recorded event.
const (
	// LiveEvent is an event that is not sent again after a dropped connection.
	LiveEvent = "live"
	// EndEvent closes a stream that does not follow the run.
	EndEvent = "end"
	// FailureEvent closes a stream with an [Error].
	FailureEvent = "failure"
)

// Cursor is a place among a run's recorded events: after the first Count events
// of record Seq. As text it is an event's SSE ID.
type Cursor struct{ Seq, Count int64 }

func (c Cursor) String() string { return fmt.Sprintf("%d.%d", c.Seq, c.Count) }

// ParseCursor reads an SSE ID, or a record's number alone.
func ParseCursor(text string) (Cursor, error) {
	if !strings.Contains(text, ".") {
		text += ".0"
	}
	first, second, _ := strings.Cut(text, ".")
	seq, errSeq := strconv.ParseUint(first, 10, 63)
	count, errCount := strconv.ParseUint(second, 10, 63)
	if errSeq != nil || errCount != nil {
		return Cursor{}, Refuse(ErrBadRequest, "events start from a record's number or an event's ID, such as 12 or 12.3")
	}
	return Cursor{int64(seq), int64(count)}, nil
}

// Events yields a run's recorded events from a record on.
func (c *Client) Events(ctx context.Context, id string, from int64) iter.Seq2[graph.Event, error] {
	return c.events(ctx, runPath(id, "/events")+"follow=false&", from)
}

// Follow is [Client.Events], but then waits for more until ctx ends, and adds
// the live-only events that the server sees. It picks up after a dropped
// connection, and gives up if the server stays away for several seconds.
func (c *Client) Follow(ctx context.Context, id string, from int64) iter.Seq2[graph.Event, error] {
	return c.events(ctx, runPath(id, "/events"), from)
}

const (
	reconnects     = 7
	firstReconnect = 50 * time.Millisecond
)

func (c *Client) events(ctx context.Context, path string, from int64) iter.Seq2[graph.Event, error] {
	return func(yield func(graph.Event, error) bool) {
		s := stream{client: c, path: path, cursor: Cursor{Seq: from}.String(), yield: yield}
		for {
			err := s.connect(ctx)
			if err == nil || ctx.Err() != nil {
				return
			}
			_, refused := errors.AsType[*Error](err)
			if (refused && !errors.Is(err, ErrClosed)) || !s.reached || s.failures == reconnects {
				yield(graph.Event{}, err)
				return
			}
			select {
			case <-time.After(firstReconnect << s.failures):
				s.failures++
			case <-ctx.Done():
				return
			}
		}
	}
}

// stream is a reader's place in a run's events, kept across connections.
type stream struct {
	client       *Client
	path, cursor string
	yield        func(graph.Event, error) bool
	// reached tells a server that went away from one that was never there.
	reached  bool
	failures int
}

// connect reads one connection, and returns nil if no other is needed.
func (s *stream) connect(ctx context.Context) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	silence := time.AfterFunc(patience, cancel)
	defer silence.Stop()
	body, err := s.client.open(ctx, http.MethodGet, s.path+"from="+s.cursor, nil)
	if err != nil {
		return err
	}
	defer body.Close()
	lines := bufio.NewReader(body)
	for {
		silence.Reset(patience)
		fields, err := readFrame(lines)
		if err != nil {
			return fmt.Errorf("api: the event stream broke off: %w", err)
		}
		silence.Stop()
		s.reached, s.failures = true, 0
		if more, err := s.deliver(fields); !more {
			return err
		}
	}
}

func (s *stream) deliver(fields map[string]string) (more bool, err error) {
	data, ok := fields["data"]
	switch {
	case !ok:
		return true, nil
	case fields["event"] == EndEvent:
		return false, nil
	case fields["event"] == FailureEvent:
		failure := &Error{Message: "api: the event stream failed"}
		_ = json.Unmarshal([]byte(data), failure) // the message above stands in
		return false, failure
	}
	var event graph.Event
	if err := json.Unmarshal([]byte(data), &event); err != nil {
		return false, &Error{Message: "api: unreadable event: " + err.Error()}
	}
	if id, ok := fields["id"]; ok {
		s.cursor = id
	}
	return s.yield(event, nil), nil
}

// readFrame reads up to a blank line. The server never repeats a field.
func readFrame(lines *bufio.Reader) (map[string]string, error) {
	fields := map[string]string{}
	for {
		line, err := lines.ReadString('\n')
		if errors.Is(err, io.EOF) {
			err = io.ErrUnexpectedEOF
		}
		if err != nil {
			return nil, err
		}
		if line = strings.TrimRight(line, "\r\n"); line == "" {
			return fields, nil
		}
		name, value, _ := strings.Cut(line, ":")
		fields[name] = strings.TrimPrefix(value, " ")
	}
}
