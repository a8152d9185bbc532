package main

import (
	"io"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"strings"
	"sync"
	"testing"
)

func TestOTELVariablesAreHonoured(t *testing.T) {
	t.Parallel()
	var mu sync.Mutex
	received := map[string]string{}
	collector := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body) // A cut body fails the checks below.
		mu.Lock()
		defer mu.Unlock()
		received[r.URL.Path] += string(body)
	}))
	defer collector.Close()

	run := func(variable string) string {
		cmd := exec.Command("reeve", "run", "desk.yaml", "orders: track 7")
		cmd.Dir = t.TempDir()
		cmd.Env = append(newWorld(t, cmd.Dir).env, "OTEL_EXPORTER_OTLP_ENDPOINT="+collector.URL, variable)
		output, err := cmd.CombinedOutput()
		if err != nil {
			t.Fatalf("%v\n%s", err, output)
		}
		return string(output)
	}
	if output := run("OTEL_EXPORTER_OTLP_PROTOCOL=pigeon"); !strings.Contains(output, "warning: ") {
		t.Errorf("a bad variable gave no warning:\n%s", output)
	}
	run("OTEL_SERVICE_NAME=front-desk")
	mu.Lock()
	defer mu.Unlock()
	for path, want := range map[string]string{"/v1/traces": "chat gpt-4.1", "/v1/metrics": "front-desk"} {
		if !strings.Contains(received[path], want) {
			t.Errorf("%s got %d bytes, without %q", path, len(received[path]), want)
		}
	}
}
