package models

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/tmc/langchaingo/llms"
)

// maxReplyBytes leaves room for the longest replies, at some 300 bytes of stream for each token.
const maxReplyBytes = 64 << 20

// reply gathers a model's answer, from one JSON object or from a stream of them.
type reply struct {
	emit    func(text string) error // nil if the caller does not stream
	emitted bool

	text, reasoning       strings.Builder
	calls                 []*toolCall
	byIndex               map[int]*toolCall // the call that a stream's next piece continues
	stopReason            string
	input, output, cached int
	begun                 bool // a message has been seen
	ended                 bool // and so has the stream's last event
}

type toolCall struct {
	id, name  string
	arguments []byte
}

func (r *reply) addText(text string) *Error {
	r.text.WriteString(text)
	if r.emit == nil || text == "" {
		return nil
	}
	r.emitted = true
	if err := r.emit(text); err != nil {
		return permanent(fmt.Errorf("the streaming function failed: %w", err))
	}
	return nil
}

func (r *reply) openCall(index int, id, name string) *toolCall {
	call := &toolCall{id: id, name: name}
	if r.byIndex == nil {
		r.byIndex = map[int]*toolCall{}
	}
	r.byIndex[index], r.calls = call, append(r.calls, call)
	return call
}

// read tells a stream from a whole reply by its first character, since
// gateways answer with either, whatever was asked for.
func (r *reply) read(body io.ReadCloser, p protocol) *Error {
	in := bufio.NewReader(http.MaxBytesReader(nil, body, maxReplyBytes))
	first, err := in.ReadByte()
	for err == nil && strings.IndexByte(" \t\r\n\xef\xbb\xbf", first) >= 0 {
		first, err = in.ReadByte()
	}
	if err != nil {
		return readFailure(err)
	}
	_ = in.UnreadByte() // It cannot fail after a read.

	var failure *Error
	switch first {
	case '{':
		failure = r.readWhole(in, p)
	case '<':
		return permanent(errors.New("the server sent a web page; check the base URL"))
	default:
		failure = r.readStream(in, p)
	}
	if failure == nil && !r.begun {
		return transient(errors.New("the server's reply holds no message"))
	}
	return failure
}

func (r *reply) readWhole(in io.Reader, p protocol) *Error {
	data, err := io.ReadAll(in)
	if err != nil {
		return readFailure(err)
	}
	return p.decode(r, data)
}

// readStream reads server-sent events up to the protocol's last one.
func (r *reply) readStream(in *bufio.Reader, p protocol) *Error {
	var data []byte
	for !r.ended {
		line, err := in.ReadBytes('\n')
		if err != nil && !errors.Is(err, io.EOF) {
			return readFailure(err)
		}
		line = bytes.TrimRight(line, "\r\n")
		if value, ok := bytes.CutPrefix(line, []byte("data:")); ok {
			data = append(append(data, value...), '\n')
		}
		if len(line) > 0 && err == nil {
			continue
		}
		if event := bytes.TrimSpace(data); len(event) > 0 {
			if failure := p.decode(r, event); failure != nil {
				return failure
			}
		}
		if data = data[:0]; err != nil && !r.ended {
			return readFailure(err)
		}
	}
	return nil
}

func readFailure(err error) *Error {
	if _, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return permanent(fmt.Errorf("the reply is larger than %d MiB", maxReplyBytes>>20))
	}
	if errors.Is(err, io.EOF) {
		err = io.ErrUnexpectedEOF
	}
	return transient(fmt.Errorf("the reply was cut off: %w", err))
}

func malformed(err error) *Error {
	return transient(fmt.Errorf("the reply is cut off or malformed: %w", err))
}

func (r *reply) response() *llms.ContentResponse {
	choice := &llms.ContentChoice{
		Content:          r.text.String(),
		ReasoningContent: r.reasoning.String(),
		StopReason:       r.stopReason,
		GenerationInfo: map[string]any{
			"PromptTokens":       r.input,
			"CompletionTokens":   r.output,
			"TotalTokens":        r.input + r.output,
			"PromptCachedTokens": r.cached,
		},
	}
	for _, call := range r.calls {
		if len(call.arguments) == 0 {
			call.arguments = []byte("{}")
		}
		choice.ToolCalls = append(choice.ToolCalls, llms.ToolCall{
			ID: call.id, Type: "function",
			FunctionCall: &llms.FunctionCall{Name: call.name, Arguments: string(call.arguments)},
		})
		choice.FuncCall = choice.ToolCalls[0].FunctionCall
	}
	return &llms.ContentResponse{Choices: []*llms.ContentChoice{choice}}
}
