package api

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"
)

// Client works on runs through a server. Its methods mirror those of
// graph.Runs and graph.Untyped, and its errors wrap the same sentinels.
type Client struct {
	base, token string
	http        *http.Client
}

// patience bounds a request, and the silence on an event stream. It is longer
// than the server's own limit, whose error says more.
const patience = time.Minute

// NewClient returns a client for the inspector at serverURL, which includes any
// prefix that it is mounted under. A bare HOST:PORT means HTTP. The token may be
// empty, or be given as in the page's address: after "#token=".
func NewClient(serverURL, token string) (*Client, error) {
	if !strings.Contains(serverURL, "://") {
		serverURL = "http://" + serverURL
	}
	u, err := url.Parse(serverURL)
	if err != nil || u.Host == "" || (u.Scheme != "http" && u.Scheme != "https") {
		// The address may hold a token, so it is not repeated.
		return nil, fmt.Errorf("api: the server's address must look like http://%s", DefaultAddr)
	}
	if inURL, ok := strings.CutPrefix(u.Fragment, "token="); ok {
		token = cmp.Or(token, inURL)
	}
	u.RawQuery, u.Fragment = "", ""
	// Following a redirect would turn a POST into a GET that seems to succeed.
	stay := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return &Client{base: strings.TrimRight(u.String(), "/"), token: token, http: &http.Client{CheckRedirect: stay}}, nil
}

// DefaultAddr is where a server listens unless it is told otherwise.
const DefaultAddr = "127.0.0.1:7338"

// runPath is the path of a run or of a part of it, ready for more of a query.
func runPath(id, part string) string {
	if id == "" || id == "." || id == ".." || id == "/" {
		return "/runs/-" + part + "?id=" + url.QueryEscape(id) + "&"
	}
	return "/runs/" + url.PathEscape(id) + part + "?"
}

// open sends a request and returns the body of a successful response.
func (c *Client) open(ctx context.Context, method, path string, body []byte) (io.ReadCloser, error) {
	req, err := http.NewRequestWithContext(ctx, method, c.base+"/api"+strings.TrimRight(path, "?&"), bytes.NewReader(body))
	if err != nil {
		return nil, fmt.Errorf("api: %w", err)
	}
	if body != nil {
		req.Header.Set("Content-Type", "application/json")
	}
	if c.token != "" {
		req.Header.Set("Authorization", "Bearer "+c.token)
	}
	resp, err := c.http.Do(req)
	if err != nil {
		return nil, fmt.Errorf("api: no reply from the server: %w", err)
	}
	if resp.StatusCode < http.StatusMultipleChoices {
		return resp.Body, nil
	}
	defer resp.Body.Close()
	var refusal Error
	if json.NewDecoder(io.LimitReader(resp.Body, 1<<20)).Decode(&refusal) != nil || refusal.Code == "" {
		return nil, fmt.Errorf("api: %s replied %q; is that the address of a Reeve server?", req.URL.Redacted(), resp.Status)
	}
	return nil, &refusal
}

// fetch returns a whole response. A nil request has no body.
func (c *Client) fetch(ctx context.Context, method, path string, request any) ([]byte, error) {
	var body []byte
	if request != nil {
		var err error
		if body, err = json.Marshal(request); err != nil {
			return nil, fmt.Errorf("api: encode the request: %w", err)
		}
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	reply, err := c.open(ctx, method, path, body)
	if err != nil {
		return nil, err
	}
	defer reply.Close()
	data, err := io.ReadAll(reply)
	if err != nil {
		return nil, fmt.Errorf("api: read the reply: %w", err)
	}
	return data, nil
}

func call[T any](ctx context.Context, c *Client, method, path string, request any) (T, error) {
	var reply T
	data, err := c.fetch(ctx, method, path, request)
	if err != nil {
		return reply, err
	}
	if err := json.Unmarshal(data, &reply); err != nil {
		return reply, fmt.Errorf("api: the reply is not from a Reeve server: %w", err)
	}
	return reply, nil
}

func get[T any](ctx context.Context, c *Client, path string) (T, error) {
	return call[T](ctx, c, http.MethodGet, path, nil)
}
