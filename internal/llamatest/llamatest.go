// Package llamatest runs a real llama-server on loopback, with a tiny untrained
// model that it generates. That checks a client's protocol, not a model's judgement:
// the model says "ok", and makes a valid call when a tool is required.
package llamatest

import (
	"context"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/reeve-go/reeve/internal/testenv"
)

// Start runs a server until the test ends, and returns its OpenAI base URL, which
// ends in /v1. The server takes any key and model name. A token is about one byte,
// and a request may have 32,768 of them. Flags are passed on, and win over the defaults.
func Start(t testing.TB, flags ...string) string {
	t.Helper()
	program, dir := testenv.LlamaServer(t), t.TempDir()
	model := filepath.Join(dir, "tiny.gguf")
	if err := os.WriteFile(model, tinyModel(), 0o600); err != nil {
		t.Fatal(err)
	}
	log, err := os.Create(filepath.Join(dir, "log"))
	if err != nil {
		t.Fatal(err)
	}
	defer log.Close()

	port, err := testenv.FreePort()
	if err != nil {
		t.Fatal(err)
	}
	server := exec.Command(program, append([]string{
		"-m", model, "--host", "127.0.0.1", "--port", port, "--offline", "--no-ui", "--jinja",
		"-c", "32768", "-np", "1", "-t", "1", "-n", "512",
	}, flags...)...)
	server.Stdout, server.Stderr = log, log
	if err := server.Start(); err != nil {
		t.Fatal(err)
	}
	running, exited := context.WithCancel(context.Background())
	go func() {
		defer exited()
		_ = server.Wait() // It ends by being killed, or its log says why.
	}()
	t.Cleanup(func() {
		_ = server.Process.Kill()
		<-running.Done()
	})

	url := "http://127.0.0.1:" + port
	if !becomesHealthy(running, url) {
		output, _ := os.ReadFile(log.Name())
		t.Fatalf("llamatest: llama-server did not start:\n%s", output)
	}
	return url + "/v1"
}

func becomesHealthy(running context.Context, url string) bool {
	ctx, cancel := context.WithTimeout(running, 2*time.Minute)
	defer cancel()
	client := http.Client{Timeout: 10 * time.Second, Transport: &http.Transport{DisableKeepAlives: true}}
	for {
		select {
		case <-ctx.Done():
			return false
		case <-time.After(20 * time.Millisecond):
		}
		if resp, err := client.Get(url + "/health"); err == nil {
			resp.Body.Close()
			if resp.StatusCode == http.StatusOK {
				return true
			}
		}
	}
}
