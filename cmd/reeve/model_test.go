package main

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/reeve-go/reeve/nodes"
	"github.com/reeve-go/reeve/nodes/modeltest"
)

// hostile sets a terminal's title, clears its screen, overwrites a line and reverses text.
const hostile = "\x1b]0;owned\x07\u009b2J\rover\u202e"

// deskModel plays every part in a team. A request spells out what the supervisor
// does, as in "billing: refund 5; orders: track 7; then abort", and a goal what a worker does.
type deskModel struct {
	*modeltest.Model
	dir string
}

func newDeskModel(dir string) *deskModel {
	m := &deskModel{dir: dir}
	m.Model = modeltest.Func(func(ctx context.Context, req modeltest.Request) modeltest.Reply {
		if req.HasTool("delegate") {
			return m.supervise(req).WithUsage(10, 5)
		}
		return m.work(ctx, req).WithUsage(10, 5)
	})
	return m
}

func (m *deskModel) supervise(req modeltest.Request) modeltest.Reply {
	var request string
	var summaries []string
	for _, message := range req.Messages {
		if board, ok := strings.CutPrefix(message.Text, "The subtasks so far"); ok {
			summaries = summariesOn(board)
		} else if message.Role == "user" {
			request = message.Text
		}
	}
	switch {
	case request == "ask":
		return modeltest.Call("ask_user", map[string]string{"question": "Which order?"})
	case len(summaries) > 0 && strings.HasSuffix(request, "then abort"):
		return modeltest.Call("abort", map[string]string{"reason": "it cannot be done"})
	case len(summaries) > 0 && strings.HasSuffix(request, "then break") && !m.exists("mended"):
		return modeltest.Fail(fmt.Errorf("the vendor is down %s", hostile))
	case len(summaries) > 0:
		return modeltest.Call("finish", map[string]string{"answer": strings.Join(summaries, " + ")})
	}
	var reply modeltest.Reply
	for i, part := range strings.Split(request, "; ") {
		if worker, goal, ok := strings.Cut(part, ": "); ok {
			id := fmt.Sprintf("t%d-%d", len(req.Messages), i+1)
			reply = reply.AndCall("delegate", nodes.Delegation{ID: id, Worker: worker, Goal: goal})
		}
	}
	if len(reply.Calls) == 0 {
		return modeltest.Call("finish", map[string]string{"answer": fmt.Sprintf("heard %q in message %d", request, len(req.Messages))})
	}
	return reply
}

func summariesOn(board string) (summaries []string) {
	for line := range strings.Lines(board) {
		var sub struct {
			Summary, Error string
			Earlier        bool `json:"before_this_request"`
		}
		if json.Unmarshal([]byte(line), &sub) == nil && !sub.Earlier {
			summaries = append(summaries, sub.Summary+sub.Error)
		}
	}
	return summaries
}

func (m *deskModel) work(ctx context.Context, req modeltest.Request) modeltest.Reply {
	last := req.Last()
	if last.Role == "tool" {
		return modeltest.Text(last.Text)
	}
	switch verb, argument, _ := strings.Cut(last.Text, " "); verb {
	case "refund":
		return modeltest.Call("refund", map[string]string{"order": strings.ReplaceAll(argument, "hostile", hostile)})
	case "chart":
		return modeltest.Call("chart", "{}")
	case "hostile":
		return modeltest.Text(hostile)
	case "wait":
		// A script sees the call arrive as one file, and lets it end with another.
		if err := os.WriteFile(filepath.Join(m.dir, argument+".waiting"), []byte("waiting"), 0o600); err != nil {
			return modeltest.Fail(err)
		}
		for !m.exists(argument+".go") && ctx.Err() == nil {
			time.Sleep(10 * time.Millisecond)
		}
	}
	return modeltest.Text("did " + last.Text)
}

func (m *deskModel) exists(name string) bool {
	_, err := os.Stat(filepath.Join(m.dir, name))
	return err == nil
}
