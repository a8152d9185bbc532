// Package mcp gives agents the tools of a Model Context Protocol server.
//
// Describe a [Server], by a command for stdio or a URL for streamable HTTP, and
// [Connect] to it. [Client.Tools] are ordinary [nodes.Tool] values: each call is
// an effect, and can be made to wait for approval.
package mcp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/reeve-go/reeve/internal/secret"
	"github.com/reeve-go/reeve/nodes"
)

// Server says how to reach a server. Set Command or URL.
type Server struct {
	// Command is a program and its arguments. No shell reads them.
	Command []string
	// Dir is the program's folder. The default is this process's.
	Dir string
	// Env is added to the little that the program inherits, such as PATH and HOME.
	Env map[string]string

	// URL is the endpoint. A redirect to another host is not followed.
	URL string
	// Headers are sent with each request.
	Headers map[string]string

	// Secrets names environment variables. Wherever the server echoes the value of
	// one, it is replaced by ${NAME}. The model vendors' keys are always hidden.
	Secrets []string
	// Timeout limits connecting, and is each tool's [nodes.Tool.Timeout]. The default is a minute.
	Timeout time.Duration
}

// ErrClosed is the error of a tool whose [Client] has been closed.
var ErrClosed = errors.New("mcp: the client is closed")

// Client is a connection to one server. It is safe for concurrent use.
//
// A call during which the connection breaks fails and is not sent again, as it
// may have had its effect. The next call connects anew, restarting a command.
type Client struct {
	server  Server
	secrets *secret.Set
	tools   []nodes.Tool

	life    context.Context // Ends with Close.
	close   context.CancelFunc
	calls   sync.RWMutex
	mu      sync.Mutex
	current *connection
}

// Connect starts or dials the server and lists its tools. ctx limits only that:
// the connection lasts until [Client.Close].
func Connect(ctx context.Context, s Server) (*Client, error) {
	if (len(s.Command) > 0) == (s.URL != "") {
		return nil, errors.New("mcp: set exactly one of Command and URL")
	}
	s.Timeout = cmp.Or(max(s.Timeout, 0), time.Minute)
	c := &Client{server: s, secrets: secret.New(s.Secrets...)}
	c.life, c.close = context.WithCancel(context.Background())
	ctx, cancel := context.WithTimeout(ctx, s.Timeout)
	defer cancel()
	if err := c.use(ctx, c.list); err != nil {
		_ = c.Close() // The first error says more.
		return nil, err
	}
	return c, nil
}

// Tools returns the tools that the server listed at first, by name. A character
// that models refuse in a name becomes _.
func (c *Client) Tools() []nodes.Tool { return slices.Clone(c.tools) }

// Close ends the calls under way and disconnects. A command has its input closed
// and, if it does not end by itself within seconds, is killed.
func (c *Client) Close() error {
	c.close()
	c.calls.Lock() // They return first, or they would wait for the server's goodbye.
	defer c.calls.Unlock()
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.current == nil {
		return nil
	}
	err := c.current.close()
	c.current = nil
	if err != nil {
		return c.secrets.HideError(fmt.Errorf("mcp: closing: %w", err))
	}
	return nil
}

// use calls fn with a live session.
func (c *Client) use(ctx context.Context, fn func(context.Context, *sdk.ClientSession) error) error {
	c.calls.RLock()
	defer c.calls.RUnlock()
	var refused atomic.Bool
	ctx, cancel := context.WithCancel(context.WithValue(ctx, refusedKey{}, &refused))
	defer cancel()
	defer context.AfterFunc(c.life, cancel)()
	conn, err := c.connection(ctx)
	if err == nil {
		err = fn(ctx, conn.session)
	}
	if errors.Is(err, sdk.ErrSessionMissing) && refused.Load() && conn != nil {
		// The server has forgotten us, as after a restart. Calls that it had taken
		// before get the same error, and only one that it refused may be sent again.
		conn.broken.Store(true)
		if conn, err = c.connection(ctx); err == nil {
			err = fn(ctx, conn.session)
		}
	}
	switch {
	case err == nil:
		return nil
	case c.life.Err() != nil:
		return ErrClosed
	case conn != nil && ctx.Err() == nil:
		err = conn.failed(err)
	}
	return c.secrets.HideError(fmt.Errorf("mcp: %w", err))
}

func (c *Client) connection(ctx context.Context) (*connection, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if err := cmp.Or(c.life.Err(), ctx.Err()); err != nil {
		return nil, err
	}
	if c.current != nil && !c.current.broken.Load() {
		return c.current, nil
	}
	if c.current != nil {
		_ = c.current.close() // It is known to be broken.
	}
	var err error
	c.current, err = dial(ctx, c.server, c.secrets)
	return c.current, err
}
