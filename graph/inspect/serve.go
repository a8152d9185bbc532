package inspect

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"time"

	"github.com/reeve-go/reeve/graph"
	"github.com/reeve-go/reeve/internal/api"
)

// DefaultAddr is where the inspector listens unless it is told otherwise.
const DefaultAddr = api.DefaultAddr

const (
	// requestTimeout bounds every request but an event stream or an export.
	requestTimeout  = 30 * time.Second
	headerTimeout   = 10 * time.Second
	idleTimeout     = 2 * time.Minute
	shutdownTimeout = 10 * time.Second
)

// Serve serves the graphs and their store on [DefaultAddr] until ctx ends.
func Serve(ctx context.Context, graphs ...graph.Untyped) error {
	h, err := New(Config{}, graphs...)
	if err != nil {
		return err
	}
	return h.ListenAndServe(ctx, "", nil)
}

// ListenAndServe serves on addr until ctx ends, then calls [Handler.Shutdown]
// with ten seconds to spare, and returns nil if everything stopped in time.
//
// An empty addr is [DefaultAddr]. Any host but a loopback one requires
// [Config.Token]; that includes the empty host of ":8080", which means every
// interface. Once listening, it calls ready with the page's URL, or logs the URL
// if ready is nil.
func (h *Handler) ListenAndServe(ctx context.Context, addr string, ready func(url string)) error {
	addr = cmp.Or(addr, DefaultAddr)
	host, _, err := net.SplitHostPort(addr)
	if err != nil {
		return fmt.Errorf("inspect: give the address as HOST:PORT, such as %s: %w", DefaultAddr, err)
	}
	if !isLoopback(host) && h.cfg.Token == "" {
		return fmt.Errorf("inspect: other machines could reach %s, so it requires a token; set one, or listen on %s", addr, DefaultAddr)
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", addr)
	if err != nil {
		return fmt.Errorf("inspect: %w", err)
	}
	server := &http.Server{
		Handler:           h,
		ReadHeaderTimeout: headerTimeout,
		ReadTimeout:       requestTimeout,
		IdleTimeout:       idleTimeout,
		MaxHeaderBytes:    64 << 10,
		BaseContext: func(net.Listener) context.Context {
			return context.WithValue(context.WithoutCancel(ctx), listenHostKey{}, host)
		},
	}
	h.driver.inherit(ctx)
	served := make(chan error, 1)
	go func() { served <- server.Serve(listener) }()

	if url := pageURL(host, listener.Addr()); ready != nil {
		ready(url)
	} else {
		slog.InfoContext(ctx, "inspect: serving runs", "url", url)
	}
	select {
	case err = <-served:
		err = fmt.Errorf("inspect: %w", err)
	case <-ctx.Done():
	}
	grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), shutdownTimeout)
	defer cancel()
	err = errors.Join(err, h.Shutdown(grace))
	// Requests that touch the store have ended, so only a slow reader or a
	// browser's spare connection is left to wait for.
	drain, cancel := context.WithTimeout(grace, time.Second)
	defer cancel()
	if server.Shutdown(drain) != nil {
		err = errors.Join(err, server.Close())
	}
	return err
}

// listenHostKey holds the host that ListenAndServe was given, which is not foreign.
type listenHostKey struct{}

func pageURL(host string, bound net.Addr) string {
	if host == "" || net.ParseIP(host).IsUnspecified() {
		host = "localhost"
	}
	_, port, _ := net.SplitHostPort(bound.String())
	return "http://" + net.JoinHostPort(host, port) + "/"
}
