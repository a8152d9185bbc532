package mcp

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/reeve-go/reeve/internal/clip"
	"github.com/reeve-go/reeve/internal/external"
	"github.com/reeve-go/reeve/internal/secret"
)

type connection struct {
	session *sdk.ClientSession
	broken  atomic.Bool
	stderr  *secret.Buffer
	// release kills what is left of a command.
	release func()
}

func dial(ctx context.Context, s Server, secrets *secret.Set) (*connection, error) {
	c := &connection{stderr: secrets.Buffer(64 << 10)}
	var transport sdk.Transport
	if s.URL == "" {
		life, kill := context.WithCancel(context.Background())
		defer context.AfterFunc(ctx, kill)() // One that has not answered yet is owed no grace.
		cmd := external.Process(life, s.Command, s.Dir, s.Env)
		cmd.Stderr = c.stderr
		transport = &sdk.CommandTransport{Command: cmd, TerminateDuration: 2 * time.Second}
		c.release = sync.OnceFunc(func() {
			if cmd.Process != nil {
				_ = cmd.Cancel() // A launcher such as npx may have left the real server behind.
			}
			kill()
		})
	} else {
		if _, err := external.ParseURL(s.URL); err != nil {
			return nil, err
		}
		client := external.Client(withHeaders(s.Headers))
		transport = &sdk.StreamableClientTransport{Endpoint: s.URL, HTTPClient: client, DisableStandaloneSSE: true}
		c.release = func() {}
	}
	var err error
	client := sdk.NewClient(&sdk.Implementation{Name: "reeve", Version: "1"}, &sdk.ClientOptions{Capabilities: &sdk.ClientCapabilities{}})
	if c.session, err = client.Connect(ctx, transport, nil); err != nil {
		c.release()
		return nil, fmt.Errorf("connecting: %w", c.withStderr(err))
	}
	go func() {
		_ = c.session.Wait() // The calls that fail report why.
		c.broken.Store(true)
		c.release() // At once, before the process's number can be used again.
	}()
	return c, nil
}

// failed explains the error of a request, and notes whether it ended the connection.
func (c *connection) failed(err error) error {
	endings := []error{sdk.ErrConnectionClosed, sdk.ErrSessionMissing, io.EOF, syscall.EPIPE}
	if !slices.ContainsFunc(endings, func(ending error) bool { return errors.Is(err, ending) }) {
		return err
	}
	c.broken.Store(true)
	_ = c.session.Close() // This waits for a command's last words.
	return fmt.Errorf("the server went away, perhaps after acting on the request: %w", c.withStderr(err))
}

func (c *connection) withStderr(err error) error {
	if text := strings.TrimSpace(c.stderr.String()); text != "" {
		return fmt.Errorf("%w; its stderr: %s", err, clip.Middle(text, 1<<10))
	}
	return err
}

func (c *connection) close() error {
	defer c.release()
	wasBroken := c.broken.Load()
	err := c.session.Close()
	// How a server takes being told to go is not the caller's problem.
	if _, exited := errors.AsType[*exec.ExitError](err); exited || wasBroken || errors.Is(err, exec.ErrWaitDelay) {
		return nil
	}
	return err
}

const maxResponse = 32 << 20

// refusedKey holds a flag that is set when the server turns that context's own request away.
type refusedKey struct{}

// withHeaders is a transport that adds them, and bounds each response.
type withHeaders map[string]string

func (h withHeaders) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	for name, value := range h {
		r.Header.Set(name, value)
	}
	response, err := http.DefaultTransport.RoundTrip(r)
	if err == nil {
		response.Body = http.MaxBytesReader(nil, response.Body, maxResponse)
		if refused, ok := r.Context().Value(refusedKey{}).(*atomic.Bool); ok && r.Method == http.MethodPost {
			refused.Store(response.StatusCode == http.StatusNotFound)
		}
	}
	return response, err
}
