package teamfile_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/reeve-go/reeve/checkpoint"
	"github.com/reeve-go/reeve/graph"
	"github.com/reeve-go/reeve/internal/assert"
	"github.com/reeve-go/reeve/internal/mcptest"
	"github.com/reeve-go/reeve/nodes"
	"github.com/reeve-go/reeve/nodes/modeltest"
	"github.com/reeve-go/reeve/nodes/teamfile"
)

func needsShell(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("needs sh")
	}
}

func serve(t *testing.T, h http.Handler) string {
	server := httptest.NewServer(h)
	t.Cleanup(server.Close)
	return server.URL
}

func beside(t *testing.T, path, name, text string) {
	if err := os.WriteFile(filepath.Join(filepath.Dir(path), name), []byte(text), 0o755); err != nil {
		t.Fatal(err)
	}
}

var mcpCommand = string(assert.Must(json.Marshal(mcptest.Command())))

func TestSecretsReachToolsButNeverTheStoreOrTheModel(t *testing.T) {
	needsShell(t)
	const token, key = "tok/5ecret+0123456789", "sk-model-0123456789"
	t.Setenv("TOKEN", token)
	t.Setenv("OPENAI_API_KEY", key)
	url := serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		http.Error(w, fmt.Sprint("right=", r.Header.Get("Authorization") == "Bearer "+token, r.Header["Authorization"], r.RequestURI), http.StatusUnauthorized)
	}))
	path := write(t, solo+`
agents:
  clerk: {tools: [script, call, shop.getenv], knowledge: [notes]}
knowledge: {notes: notes.txt}
tools:
  script:
    command: [./script.sh, "${TOKEN}"]
    env: {PASSED: "${TOKEN}"}
  call:
    http: {url: "`+url+`", query: {key: "${TOKEN}"}, headers: {Authorization: "Bearer ${TOKEN}"}}
  shop:
    mcp: {command: `+mcpCommand+`, env: {TOKEN: "mcp ${TOKEN}"}}`)
	beside(t, path, "script.sh", "#!/bin/sh\necho \"arg $1 env $PASSED inherited [$OPENAI_API_KEY$TOKEN]\"; cat notes.txt >&2; exit 1\n")
	beside(t, path, "notes.txt", "The keys are "+key+" and "+token)
	model := modeltest.New(
		modeltest.Call("script", `{}`).AndCall("call", `{}`).AndCall("getenv", `{"text":"TOKEN"}`).AndCall("search_notes", `{"query":"keys"}`),
		modeltest.Text("Done."))
	db := filepath.Join(t.TempDir(), "runs.db")
	store := assert.Must(checkpoint.Open(db))
	defer store.Close()
	assert.Must(compile(t, path, using(model), store).Start(t.Context(), "run", nodes.State{Request: "Go."}))

	seen, stored := model.Requests()[1].Text(), string(assert.Must(os.ReadFile(db)))
	for _, text := range []string{seen, stored} {
		assert.Contains(t, text, "arg ${TOKEN} env ${TOKEN} inherited []", "right=true [Bearer ${TOKEN}]/?key=${TOKEN}", "mcp ${TOKEN}", "The keys are ${OPENAI_API_KEY} and ${TOKEN}")
		if strings.Contains(text, "5ecret") || strings.Contains(text, "sk-model") {
			t.Error("a secret got out")
		}
	}

	_, err := teamfile.Load(t.Context(), write(t, solo+`
agents: {clerk: {tools: [shop]}}
tools: {shop: {mcp: {command: [sh, -c, 'echo "bad $1" >&2', sh, "${TOKEN}"]}}}`), using(model))
	assert.Contains(t, fmt.Sprint(err), "team.yaml:4:21: mcp: connecting", "bad ${TOKEN}")
}

func TestAnHTTPRefundWaitsForApproval(t *testing.T) {
	requests := make(chan string, 9)
	t.Setenv("SHOP", serve(t, http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		requests <- fmt.Sprintf("%s %s key=%v %s", r.Method, r.RequestURI, r.Header.Get("Idempotency-Key") != "", assert.Must(io.ReadAll(r.Body)))
	})))
	model := modeltest.New(modeltest.Call("refund", `{"cents":10}`), modeltest.Call("refund", `{"cents":10,"values.customer":"9"}`),
		modeltest.Call("refund", `{"cents":9000}`), modeltest.Text("Done."))
	g := compile(t, write(t, solo+`
agents: {clerk: {tools: [refund]}}
tools:
  - name: refund
    parameters: [{name: cents, type: integer}]
    http: {url: "${SHOP}/customers/{values.customer}", body: {cents: "{cents}"}}
    approve_when: args.cents > 5000`), using(model), checkpoint.NewMemory())
	state := nodes.State{Request: "Refund.", Values: map[string]json.RawMessage{"customer": []byte("42")}}
	run := assert.Must(g.Start(t.Context(), "run", state))
	assert.Equal(t, "before approval", fmt.Sprint(run.Status, len(requests)), "paused1")
	run = assert.Must(g.Resume(t.Context(), "run", nodes.Approve(run.Questions[0].ID)))
	assert.Equal(t, "after approval", fmt.Sprint(run.Status, len(requests)), "done2")
	assert.Equal(t, "requests", <-requests+<-requests, "POST /customers/42 key=true {\"cents\":10}\nPOST /customers/42 key=true {\"cents\":9000}\n")
}

func TestACommandEndsAtItsTimeout(t *testing.T) {
	needsShell(t)
	model := modeltest.New(modeltest.Call("wait", `{}`), modeltest.Text("Done."))
	g := compile(t, write(t, solo+"agents: {clerk: {tools: [wait]}}\ntools: {wait: {command: [sleep, 3600], timeout: 20ms}}"), using(model), nil)
	assert.Equal(t, "answer", assert.Must(g.Start(t.Context(), "run", nodes.State{Request: "Go."})).State.Answer, "Done.")
	assert.Contains(t, model.Requests()[1].Last().Text, "Error", "20ms")
}

func TestMCPTools(t *testing.T) {
	var requests atomic.Int32
	handler := mcptest.Handler(mcptest.Server())
	text := solo + `
agents: {clerk: {tools: [shop]}, other: {tools: [shop.echo]}}
tools:
  shop.orders_refund: {approve: true}
  unused: {mcp: {command: [go, version]}}
  shop:
    mcp:
      url: ` + serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		handler.ServeHTTP(w, r)
	}))
	checked := assert.Must(assert.Must(teamfile.Check(write(t, text), using(nil))).Compile(graph.Config{}))
	assert.Equal(t, "requests made by Check", requests.Load(), 0)

	model := modeltest.New(modeltest.Call("echo", `{"text":"hi"}`), modeltest.Call("orders_refund", `{"cents":5}`), modeltest.Text("Done."))
	g := compile(t, write(t, text), using(model), checkpoint.NewMemory())
	assert.Equal(t, "the graph from Check", checked.DOT(), g.DOT())
	run := assert.Must(g.Start(t.Context(), "run", nodes.State{Request: "Go."}))
	assert.Contains(t, string(run.Questions[0].Payload), "orders_refund")
	assert.Must(g.Resume(t.Context(), "run", nodes.Approve(run.Questions[0].ID)))
	assert.Contains(t, model.Requests()[2].Text(), "hi", "refunded 5")

	_, err := teamfile.Load(t.Context(), write(t, strings.ReplaceAll(text, "orders_refund", "order_refund")), using(model))
	assert.Contains(t, fmt.Sprint(err), `team.yaml:5:3: the server shop has no tool "order_refund"; did you mean "orders_refund"?`)
}

func TestCheckStartsNothing(t *testing.T) {
	needsShell(t)
	path := write(t, "agents: {clerk: {tools: [server, mark]}}\ntools: {server: {mcp: {command: [touch, started]}}, mark: {command: [touch, started]}}")
	tools := assert.Must(teamfile.Check(path, teamfile.Options{})).Team.Workers[0].Agent.Tools
	for _, tool := range tools {
		_, err := tool.Func(t.Context(), []byte("{}"))
		assert.Contains(t, fmt.Sprint(err), "only checked")
	}
	assert.Equal(t, "tools and files", []int{len(tools), len(assert.Must(os.ReadDir(filepath.Dir(path))))}, []int{2, 1})
}

func TestGoStandsInForADeclaration(t *testing.T) {
	file := assert.Must(teamfile.Load(t.Context(), write(t, `
agents: {clerk: {tools: [process_refund], knowledge: [billing_faqs]}}
tools: {process_refund: {command: [no-such-program], approve: true}}
knowledge: {billing_faqs: no-such-folder}`), using(modeltest.New())))
	tools := file.Team.Workers[0].Agent.Tools
	assert.Equal(t, "tool", fmt.Sprint(assert.Must(tools[0].Func(t.Context(), []byte(`{"cents":5}`))), tools[0].Approve), "refunded 5 centstrue")
	assert.Contains(t, assert.Must(tools[1].Func(t.Context(), []byte(`{"query":"x"}`))), "faq 7")
}

func TestWhatIsOnlyAWarning(t *testing.T) {
	path := write(t, `agents: {clerk: {}}
tools:
  a: {command: [no-such-program], env: {KEY: $SHOP_KEY}}
knowledge: {docs: .}`)
	beside(t, path, "notes.md", "Text.")
	assert.Contains(t, fmt.Sprint(assert.Must(teamfile.Check(path, using(nil))).Warnings),
		`3:17: the program "no-such-program" cannot be run`, "3:46: this is sent as it is written; for the variable, write ${SHOP_KEY}", `"team.yaml" is skipped`)
	_, err := teamfile.Load(t.Context(), path, using(modeltest.New()))
	assert.Contains(t, fmt.Sprint(err), `3:17: the program "no-such-program" cannot be run`)
}
