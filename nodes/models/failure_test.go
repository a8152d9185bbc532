package models_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/reeve-go/reeve/internal/chat"
	"github.com/reeve-go/reeve/internal/vendortest"
	"github.com/reeve-go/reeve/nodes/models"
	"github.com/reeve-go/reeve/nodes/modeltest"
)

func TestRetries(t *testing.T) {
	const second = time.Second
	for name, c := range map[string]struct {
		status, failures int
		header, body     string
		option           models.Option
		tries            int
		least, most      time.Duration
	}{
		"backoff":          {status: 503, failures: 2, tries: 3, least: 3 * second / 4, most: 3 * second / 2},
		"bounded":          {status: 529, failures: 9, tries: 4, least: 7 * second / 4, most: 7 * second / 2},
		"none":             {status: 500, failures: 9, option: models.Retries(0), tries: 1},
		"connection":       {failures: 1, tries: 2, least: second / 4, most: second / 2},
		"seconds":          {status: 429, failures: 2, header: "Retry-After: 7", tries: 3, least: 14 * second, most: 14 * second},
		"milliseconds":     {status: 429, failures: 1, header: "Retry-After-Ms: 2000", tries: 2, least: 2 * second, most: 2 * second},
		"date":             {status: 429, failures: 1, header: "Retry-After: Sat, 01 Jan 2000 00:00:09 GMT", tries: 2, least: 9 * second, most: 9 * second},
		"nonsense":         {status: 429, failures: 1, header: "Retry-After: NaN", tries: 2, least: second / 4, most: second / 2},
		"too long a wait":  {status: 429, failures: 1, header: "Retry-After: 1e30", tries: 1},
		"past the timeout": {status: 429, failures: 1, header: "Retry-After: 30", option: models.Timeout(9 * second), tries: 1},
		"bad request":      {status: 400, failures: 1, body: "14290 tokens", tries: 1},
		"out of credit":    {status: 429, failures: 1, body: `{"error":{"code":"insufficient_quota"}}`, tries: 1},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				tries, start := 0, time.Now()
				m := open(t, "o3", unusedURL, c.option, transport(func(*http.Request) (*http.Response, error) {
					if tries++; tries > c.failures {
						return response(http.StatusOK, okBody), nil
					} else if c.status == 0 {
						return nil, io.ErrUnexpectedEOF
					}
					refusal := response(c.status, c.body)
					name, value, _ := strings.Cut(c.header, ": ")
					refusal.Header.Set(name, value)
					return refusal, nil
				}).option())
				_, err := m.Call(t.Context(), "Hello")
				if waited := time.Since(start); tries != c.tries || waited < c.least || waited > c.most {
					t.Errorf("%d tries in %v", tries, waited)
				}
				failure, failed := errors.AsType[*models.Error](err)
				if failed != (tries <= c.failures) || failed && (failure.Status != c.status || failure.Permanent() != (c.body != "")) {
					t.Errorf("got %#v", err)
				}
			})
		})
	}
}

func TestTimeoutAndCancel(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		silent := transport(func(r *http.Request) (*http.Response, error) {
			<-r.Context().Done()
			return nil, r.Context().Err()
		})
		_, err := open(t, "o3", unusedURL, silent.option()).Call(t.Context(), "Hello")
		if !errors.Is(err, context.DeadlineExceeded) || !strings.Contains(err.Error(), "within 10m") || chat.IsPermanent(err) {
			t.Errorf("silent server: %v", err)
		}

		ctx, cancel := context.WithCancel(t.Context())
		start := time.Now()
		time.AfterFunc(time.Millisecond, cancel)
		_, err = open(t, "o3", unusedURL, answering(http.StatusBadGateway, "")).Call(ctx, "Hello")
		if !errors.Is(err, context.Canceled) || time.Since(start) != time.Millisecond {
			t.Errorf("cancelled in a wait: %v after %v", err, time.Since(start))
		}
	})
}

func TestBrokenReplyIsRetriedUnlessTextWasStreamed(t *testing.T) {
	text := modeltest.Text(strings.Repeat("many words ", 20))
	call := modeltest.Call("find", map[string]string{"text": text.Text})
	for _, name := range bothVendors {
		for _, how := range []vendortest.Break{vendortest.Cut, vendortest.Drop, vendortest.ErrorEvent} {
			t.Run(fmt.Sprint(name, "/", how), func(t *testing.T) {
				t.Parallel()
				m, server := serve(t, name, modeltest.New(text, call, call, text, text))
				var streamed strings.Builder
				server.Inject(vendortest.Fault{Break: how})
				got, err := m.Call(t.Context(), "Hello", streamTo(&streamed))
				if got != "" || err == nil || chat.IsPermanent(err) || streamed.Len() == 0 || len(server.Requests()) != 1 {
					t.Fatalf("streamed text: got %q, %v after %d requests", got, err, len(server.Requests()))
				}

				server.Inject(vendortest.Fault{Break: how})
				reply, err := chat.Call(t.Context(), m, chat.Request{OnToken: func(text string) { t.Errorf("streamed %q", text) }})
				if err != nil || len(reply.Calls) != 1 || reply.Calls[0].Arguments != call.Calls[0].Arguments {
					t.Fatalf("streamed call: got %+v, %v", reply, err)
				}

				server.Inject(vendortest.Fault{Break: how})
				if got, err := m.Call(t.Context(), "Hello"); got != text.Text || err != nil {
					t.Errorf("whole reply: got %q, %v", got, err)
				}
			})
		}
	}
}

func TestKeyNeverReachesAnError(t *testing.T) {
	const key = "sk-private/0123456789"
	check := func(m *models.Model) {
		t.Helper()
		_, err := m.Call(t.Context(), "Hello")
		if err == nil {
			t.Fatal("no error")
		}
		shown := fmt.Sprintf("%v %#v %v %+v %#v", err, err, errors.Unwrap(err), struct{ m models.Model }{*m}, m)
		if strings.Contains(shown, "private") || !strings.Contains(err.Error(), "[key]") || strings.ContainsAny(err.Error(), "\x1b\n") {
			t.Errorf("shown as %s", shown)
		}
	}
	for _, name := range bothVendors {
		m, _ := serve(t, name, modeltest.New(), models.Key(key))
		check(m)
	}
	for _, server := range []models.Option{
		answering(http.StatusOK, `data: {"error":{"message":"\u001b[2J\n`+key+`","code":"`+key+`"}}`),
		answering(http.StatusBadRequest, `{"detail":"sk-private\/0123456789"}`),
		answering(http.StatusBadRequest, strings.Repeat("x", 588)+key+strings.Repeat("x", 99)),
		transport(func(r *http.Request) (*http.Response, error) { return nil, fmt.Errorf("proxy refused %v", r.Header) }).option(),
	} {
		check(open(t, "o3", unusedURL, server, models.Key(key), models.Retries(0)))
	}
}

func TestStandInKeyLeavesErrorsLegible(t *testing.T) {
	_, err := open(t, "o3", unusedURL, models.Key("x"), answering(http.StatusUnauthorized, `{"error":"key x expired"}`)).Call(t.Context(), "Hello")
	if want := "models: openai:o3: status 401 Unauthorized: key [key] expired (check OPENAI_API_KEY)"; fmt.Sprint(err) != want {
		t.Errorf("got %v", err)
	}
}

func TestNotFoundPointsAtTheBaseURL(t *testing.T) {
	for base, want := range map[string]string{
		"":                     "serves /chat/completions; most base URLs end in /v1)",
		"/v1":                  "serves /v1/chat/completions)",
		"/v1/chat/completions": "; most base URLs end in /v1)",
	} {
		_, err := open(t, "o3", unusedURL+base, answering(http.StatusNotFound, "")).Call(t.Context(), "Hello")
		if err == nil || !strings.HasSuffix(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", base, err, want)
		}
	}
}

func TestRedirectIsNotFollowed(t *testing.T) {
	other := vendortest.Anthropic(t, modeltest.New())
	first := httptest.NewServer(http.RedirectHandler(other.URL+"/messages", http.StatusTemporaryRedirect))
	defer first.Close()
	_, err := open(t, "claude-x", first.URL).Call(t.Context(), "Hello")
	if !chat.IsPermanent(err) || len(other.Requests()) > 0 {
		t.Errorf("got %v, and the other server %d requests", err, len(other.Requests()))
	}
}

type endless []byte

func (e endless) Read(p []byte) (int, error) { return copy(p, e), nil }

func TestEndlessReplyIsBounded(t *testing.T) {
	m := open(t, "o3", unusedURL, transport(func(*http.Request) (*http.Response, error) {
		return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(endless(slices.Repeat([]byte(":\n"+strings.Repeat("x", 2000)), 2)))}, nil
	}).option())
	if _, err := m.Call(t.Context(), "Hello"); !chat.IsPermanent(err) || !strings.Contains(err.Error(), "larger than") {
		t.Errorf("got %v", err)
	}
}
