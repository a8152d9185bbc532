package otelenv_test

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/reeve-go/reeve/graph"
	"github.com/reeve-go/reeve/internal/otelenv"
	"github.com/reeve-go/reeve/nodes"
)

// collector takes OTLP over HTTP and gRPC. Protobuf keeps strings as they are, so
// the tests look for them in what it was sent.
type collector struct {
	url      string
	mu       sync.Mutex
	received map[string]string // By path.
}

func serve(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewUnstartedServer(handler)
	server.Config.Protocols = new(http.Protocols)
	server.Config.Protocols.SetHTTP1(true)
	server.Config.Protocols.SetUnencryptedHTTP2(true)
	server.Start()
	t.Cleanup(server.Close)
	return server.URL
}

func newCollector(t *testing.T) *collector {
	c := &collector{received: map[string]string{}}
	c.url = serve(t, func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		c.mu.Lock()
		c.received[r.URL.Path] += r.Header.Get("X-Key") + string(body)
		c.mu.Unlock()
		if r.ProtoMajor == 2 {
			w.Header().Set("Content-Type", "application/grpc")
			w.Header().Set(http.TrailerPrefix+"Grpc-Status", "0")
			_, _ = w.Write(make([]byte, 5)) // An empty message.
		}
	})
	return c
}

func (c *collector) has(t *testing.T, want map[string][]string) {
	t.Helper()
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.received) != len(want) {
		t.Errorf("got requests %q, want %d paths", c.received, len(want))
	}
	for path, texts := range want {
		for _, text := range texts {
			if text, absent := strings.CutPrefix(text, "!"); strings.Contains(c.received[path], text) == absent {
				t.Errorf("%s: is %q there? want %v", path, text, !absent)
			}
		}
	}
}

// command does as the reeve command would, with only these variables set.
func command(t *testing.T, flushTimeout time.Duration, variables ...string) (warnings []error, err error) {
	for _, inherited := range os.Environ() {
		if name, _, _ := strings.Cut(inherited, "="); strings.HasPrefix(name, "OTEL_") || name == "TRACEPARENT" {
			t.Setenv(name, "")
		}
	}
	for _, variable := range variables {
		name, value, _ := strings.Cut(variable, "=")
		t.Setenv(name, value)
	}
	ctx, interrupt := context.WithCancel(t.Context())
	ctx, flush, err := otelenv.Start(ctx, otelenv.Options{Version: "1.2.3", FlushTimeout: flushTimeout, Warn: func(err error) { warnings = append(warnings, err) }})
	g, runErr := nodes.Team{
		Route:   nodes.Routing{Rules: []nodes.Rule{{Worker: "echo"}}},
		Workers: []nodes.Worker{{Name: "echo", Func: func(context.Context, nodes.Brief) (nodes.Report, error) { return nodes.Report{Output: "ok"}, nil }}},
	}.Compile(graph.Config{})
	if runErr == nil {
		_, runErr = g.Start(ctx, "r", nodes.State{Request: "private words"})
	}
	if runErr != nil {
		t.Fatal(runErr)
	}
	interrupt()
	flush()
	return warnings, err
}

func TestTheVariablesChooseWhatIsSent(t *testing.T) {
	const endpoint = "OTEL_EXPORTER_OTLP_ENDPOINT=URL"
	const grpcPath = "/opentelemetry.proto.collector."
	for name, test := range map[string]struct {
		variables []string
		want      map[string][]string
	}{
		"an endpoint": {[]string{endpoint, "OTEL_EXPORTER_OTLP_HEADERS=x-key=k7"}, map[string][]string{
			"/v1/traces": {"k7", "invoke_workflow team", "invoke_agent echo", "1.2.3", "!private words"}, "/v1/metrics": {"k7", "reeve.steps"},
		}},
		"JSON": {[]string{endpoint, "OTEL_EXPORTER_OTLP_PROTOCOL=http/json"}, map[string][]string{
			"/v1/traces": {`"invoke_agent echo"`}, "/v1/metrics": {"reeve.steps"},
		}},
		"gRPC": {[]string{endpoint, "OTEL_EXPORTER_OTLP_PROTOCOL=grpc"}, map[string][]string{
			grpcPath + "trace.v1.TraceService/Export": {"invoke_agent echo"}, grpcPath + "metrics.v1.MetricsService/Export": {"reeve.steps"},
		}},
		"traces alone, with a name, a parent and content": {[]string{
			"OTEL_EXPORTER_OTLP_TRACES_ENDPOINT=URL/spans", "OTEL_SERVICE_NAME=help-desk", "OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT=true",
			"TRACEPARENT=00-" + strings.Repeat("7a", 16) + "-0000000000000001-01",
		}, map[string][]string{"/spans": {"help-desk", "private words", strings.Repeat("z", 16)}}},
		"no traces":  {[]string{endpoint, "OTEL_TRACES_EXPORTER=none"}, map[string][]string{"/v1/metrics": nil}},
		"no samples": {[]string{endpoint, "OTEL_TRACES_SAMPLER=always_off"}, map[string][]string{"/v1/metrics": nil}},
		"disabled":   {[]string{endpoint, "OTEL_SDK_DISABLED=TRUE"}, nil},
	} {
		t.Run(name, func(t *testing.T) {
			c := newCollector(t)
			for i, variable := range test.variables {
				test.variables[i] = strings.Replace(variable, "URL", c.url, 1)
			}
			if warnings, err := command(t, time.Minute, test.variables...); err != nil || warnings != nil {
				t.Fatal(err, warnings)
			}
			c.has(t, test.want)
		})
	}
}

func TestItIsOffWithNoEndpoint(t *testing.T) {
	for _, name := range []string{"EXPORTER_OTLP_ENDPOINT", "EXPORTER_OTLP_TRACES_ENDPOINT", "EXPORTER_OTLP_METRICS_ENDPOINT", "TRACES_EXPORTER", "METRICS_EXPORTER"} {
		t.Setenv("OTEL_"+name, "")
	}
	t.Setenv("OTEL_SERVICE_NAME", "only a name")
	if ctx, _, err := otelenv.Start(t.Context(), otelenv.Options{}); ctx != t.Context() || err != nil {
		t.Errorf("got %v and %v, want the context that it was given", ctx, err)
	}
}

func TestAMistakeIsNamedAndNothingIsSent(t *testing.T) {
	for _, mistake := range []string{
		"OTEL_TRACES_EXPORTER=zipkin", "OTEL_EXPORTER_OTLP_METRICS_PROTOCOL=smoke", "OTEL_RESOURCE_ATTRIBUTES=team", "OTEL_EXPORTER_OTLP_TRACES_ENDPOINT=no url",
	} {
		t.Run(mistake, func(t *testing.T) {
			c := newCollector(t)
			_, err := command(t, time.Minute, "OTEL_EXPORTER_OTLP_ENDPOINT="+c.url, mistake)
			if name, _, _ := strings.Cut(mistake, "="); err == nil || !strings.Contains(err.Error(), name) {
				t.Errorf("got error %v", err)
			}
			c.has(t, nil)
		})
	}
}

func TestACollectorThatHangsOrRefusesIsOneWarning(t *testing.T) {
	release := make(chan struct{})
	defer close(release)
	for flushTimeout, handler := range map[time.Duration]http.HandlerFunc{
		50 * time.Millisecond: func(http.ResponseWriter, *http.Request) { <-release },
		time.Minute:           func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusUnauthorized) },
	} {
		// The exporter's own timeout is an hour, so only the bound on flushing ends the wait.
		warnings, err := command(t, flushTimeout, "OTEL_EXPORTER_OTLP_ENDPOINT="+serve(t, handler), "OTEL_EXPORTER_OTLP_TIMEOUT=3600000", "OTEL_BSP_EXPORT_TIMEOUT=3600000")
		if err != nil || len(warnings) != 1 {
			t.Errorf("got error %v and warnings %v", err, warnings)
		}
	}
}
