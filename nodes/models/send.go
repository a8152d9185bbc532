package models

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/reeve-go/reeve/internal/chat"
)

const (
	firstBackoff = 500 * time.Millisecond
	// maxWait bounds a pause between tries. A vendor that asks for more gets no retry.
	maxWait       = time.Minute
	maxErrorBytes = 64 << 10
)

type streamFunc = func(context.Context, []byte) error

// send posts body until it has a reply, or a failure that it may not retry.
func (m *Model) send(ctx context.Context, body []byte, stream streamFunc) (*reply, *Error) {
	backoff := firstBackoff
	for try := 0; ; try++ {
		r := &reply{}
		if stream != nil {
			r.emit = func(text string) error { return stream(ctx, []byte(text)) }
		}
		failure := m.post(ctx, body, r)
		switch {
		case ctx.Err() != nil:
			return nil, interrupted(ctx)
		case failure == nil:
			return r, nil
		case failure.permanent, r.emitted, try == m.retries, failure.RetryAfter > maxWait:
			return nil, failure
		}
		wait := max(failure.RetryAfter, backoff/2+rand.N(backoff/2))
		backoff = min(2*backoff, maxWait)
		if deadline, _ := ctx.Deadline(); time.Until(deadline) <= wait {
			return nil, failure // The cause says more than a timeout would.
		}
		select {
		case <-time.After(wait):
		case <-ctx.Done():
			return nil, interrupted(ctx)
		}
	}
}

func (m *Model) post(ctx context.Context, body []byte, r *reply) *Error {
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, m.endpoint.String(), bytes.NewReader(body))
	if err != nil {
		return permanent(withoutURL(err))
	}
	req.Header.Set("Content-Type", "application/json")
	m.vendor.authorize(req.Header, string(*m.key))
	resp, err := m.client.Do(req)
	if err != nil {
		return transient(fmt.Errorf("no answer from %s: %w", m.endpoint.Host, withoutURL(err)))
	}
	defer resp.Body.Close()
	if resp.StatusCode == http.StatusOK {
		return r.read(resp.Body, m.vendor)
	}

	text, _ := io.ReadAll(io.LimitReader(resp.Body, maxErrorBytes)) // The status is the news; the body only adds to it.
	failure := vendorError(text)
	failure.Status = resp.StatusCode
	failure.RetryAfter = retryAfter(resp.Header)
	failure.permanent = chat.PermanentStatus(resp.StatusCode) || failure.Code == outOfCredit
	return failure
}

// withoutURL drops the URL from err, because its query may hold a credential.
func withoutURL(err error) error {
	if e, ok := errors.AsType[*url.Error](err); ok {
		return e.Err
	}
	return err
}

func retryAfter(h http.Header) time.Duration {
	number := func(name string, unit time.Duration) time.Duration {
		if n, err := strconv.ParseFloat(h.Get(name), 64); err == nil && n > 0 {
			return time.Duration(min(n, 1e9) * float64(unit))
		}
		return 0
	}
	if at, err := http.ParseTime(h.Get("Retry-After")); err == nil {
		return max(0, time.Until(at))
	}
	if precise := number("Retry-After-Ms", time.Millisecond); precise > 0 {
		return precise
	}
	return number("Retry-After", time.Second)
}
