// Package models opens a language model by name: "openai:gpt-4.1",
// "anthropic:claude-sonnet-4-5", "ollama:qwen3:8b", or "o3, high" with a reasoning
// effort. The [Model] that [Open] returns is an [llms.Model] that retries when the
// vendor is busy, never takes a broken stream for an answer, and keeps its key
// out of errors.
package models

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/tmc/langchaingo/llms"
)

// Model is a vendor's model. It is safe for concurrent use.
type Model struct {
	spec
	endpoint *url.URL
	key      *apiKey // behind a pointer, so that printing a struct that holds the Model cannot show it
	client   *http.Client
	retries  int
	timeout  time.Duration
}

// Option changes how [Open] sets up a model.
type Option func(*settings)

type settings struct {
	baseURL, key, effort string
	client               *http.Client
	retries              int
	timeout              time.Duration
}

// BaseURL is used in place of OPENAI_BASE_URL, ANTHROPIC_BASE_URL or OLLAMA_HOST.
func BaseURL(url string) Option { return func(s *settings) { s.baseURL = url } }

// Key is used in place of OPENAI_API_KEY or ANTHROPIC_API_KEY.
func Key(key string) Option { return func(s *settings) { s.key = key } }

// HTTPClient sends the requests. Unless it has its own CheckRedirect, redirects
// are not followed: they could take the key to another host.
func HTTPClient(c *http.Client) Option { return func(s *settings) { s.client = c } }

// Effort sets the reasoning effort, such as "low", "medium" or "high".
func Effort(level string) Option { return func(s *settings) { s.effort = level } }

// Retries sets how often a request is sent again after a 429, a 5xx or a broken
// connection. The default is 3. A call that has streamed text to its caller is
// never sent again; it fails, and the caller may start over.
func Retries(n int) Option { return func(s *settings) { s.retries = n } }

// Timeout limits each call, with its retries and waits. The default is 10 minutes.
func Timeout(d time.Duration) Option { return func(s *settings) { s.timeout = d } }

// Check reports whether [Open] understands the name and options. It reads no
// environment variable and does not ask the vendor whether the model exists.
func Check(name string, opts ...Option) error {
	_, _, err := configure(name, opts)
	return err
}

// Open returns the model named "[vendor:]model[, effort]". The vendor is openai,
// anthropic or ollama; OpenAI's and Anthropic's own names need none. It reads the
// vendor's environment variables now, and sends nothing until the first call.
func Open(name string, opts ...Option) (*Model, error) {
	spec, s, err := configure(name, opts)
	if err != nil {
		return nil, err
	}
	endpoint, err := spec.vendor.endpoint(s.baseURL)
	if err != nil {
		return nil, fmt.Errorf("models: %s: %w", spec, err)
	}
	variable := spec.vendor.keyVariable
	key := apiKey(strings.TrimSpace(cmp.Or(s.key, os.Getenv(variable))))
	switch {
	case key == "" && variable != "":
		return nil, fmt.Errorf("models: %s needs a key: set %s (to any text, for a server that takes none)", spec, variable)
	case strings.ContainsFunc(string(key), func(r rune) bool { return r < ' ' || r > '~' }):
		return nil, fmt.Errorf("models: %s: the key has a character that is not printable ASCII; check %s", spec, cmp.Or(variable, "it"))
	}
	client := *cmp.Or(s.client, &http.Client{})
	if client.CheckRedirect == nil {
		client.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	}
	return &Model{spec, endpoint, &key, &client, s.retries, s.timeout}, nil
}

func configure(name string, opts []Option) (spec, settings, error) {
	s := settings{retries: 3, timeout: 10 * time.Minute}
	for _, opt := range opts {
		if opt != nil {
			opt(&s)
		}
	}
	spec, err := parseName(name, s.effort)
	if err == nil && s.baseURL != "" {
		_, err = spec.vendor.endpoint(s.baseURL)
	}
	if s.retries < 0 {
		err = errors.Join(err, fmt.Errorf("retries is %d; use 0 for none", s.retries))
	}
	if s.timeout <= 0 {
		err = errors.Join(err, fmt.Errorf("the timeout is %v; it must be positive", s.timeout))
	}
	if err != nil {
		return spec, s, fmt.Errorf("models: %q: %w", name, err)
	}
	return spec, s, nil
}

// Provider is "openai", "anthropic" or "ollama".
func (m *Model) Provider() string { return m.vendor.name }

// Name is the vendor's name for the model.
func (m *Model) Name() string { return m.model }

// String is the full name, in the form that [Open] takes.
func (m *Model) String() string { return m.spec.String() }

// Call implements [llms.Model].
func (m *Model) Call(ctx context.Context, prompt string, options ...llms.CallOption) (string, error) {
	return llms.GenerateFromSinglePrompt(ctx, m, prompt, options...)
}

// GenerateContent implements [llms.Model]. For every vendor the response has one
// choice, with all text and tool calls, and usage under "PromptTokens",
// "CompletionTokens", "TotalTokens" and "PromptCachedTokens". A streaming function
// is given text only, on the caller's goroutine. A temperature is sent only if one
// is set, and never to a reasoning model. A failure is an [*Error].
func (m *Model) GenerateContent(ctx context.Context, messages []llms.MessageContent, options ...llms.CallOption) (*llms.ContentResponse, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, m.timeout,
		fmt.Errorf("no complete reply within %v: %w", m.timeout, context.DeadlineExceeded))
	defer cancel()
	req, err := newRequest(m.spec, messages, options)
	if err != nil {
		return nil, m.publish(permanent(err))
	}
	body, err := req.encode(ctx)
	if err != nil {
		return nil, m.publish(permanent(err))
	}
	reply, failure := m.send(ctx, body, req.options.StreamingFunc)
	if failure != nil {
		return nil, m.publish(failure)
	}
	return reply.response(), nil
}
