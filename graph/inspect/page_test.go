package inspect_test

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	"github.com/chromedp/cdproto/browser"
	"github.com/chromedp/chromedp"

	"github.com/reeve-go/reeve/checkpoint"
	"github.com/reeve-go/reeve/graph"
	"github.com/reeve-go/reeve/graph/inspect"
	"github.com/reeve-go/reeve/nodes"
)

func TestPage(t *testing.T) {
	chromium := openBrowser(t)
	for name, test := range map[string]func(*testing.T, func(url string) tab){
		"a run is started, approved, finished and forked": startApproveFork,
		"a team's work streams in":                        watchTeam,
		"forms come from schemas":                         answerByForm,
		"text stays text":                                 showMarkupAsText,
		"token, prefix and read-only":                     signInToReadOnly,
	} {
		t.Run(name, func(t *testing.T) { test(t, func(url string) tab { return openTab(t, chromium, url) }) })
	}
}

func startApproveFork(t *testing.T, open func(string) tab) {
	s := serve(t, inspect.Config{}, support(checkpoint.NewMemory()))
	p := open(s.server.URL)
	p.sees("main", "No runs yet")
	p.press("a", "Start a run")
	p.press("a", "Whole state")
	p.fill("Cents", "9007199254740993")
	p.fill("Text", "Charged twice")
	p.fill("Run ID", "ticket/7")
	p.press("button", "Start")

	p.sees(".title", "Paused")
	p.sees(".question", "9007199254740993")
	p.sees(`.node[data-status="paused"]`, "billing")
	p.sees("#waiting", "1")
	s.server.CloseClientConnections()
	p.press("button", "Approve")

	p.sees(".title", "Done")
	for _, shown := range []string{"attempt 1, tried again: the payment gateway timed out", "refunded", "billing → supervisor"} {
		p.sees(`[data-step="2"]`, shown)
	}
	p.sees(`[data-step="1"]`, "state.cents > 0")
	p.until(`document.querySelectorAll(".edge.taken").length === 4 && document.querySelector('[data-node="orders"]').dataset.status === ""`)
	p.sees(`[data-node="supervisor"] .visits`, "2")

	p.press(`[data-step="1"] button`, "Fork")
	p.fill("ID of the copy", "what-if\r")
	p.sees("h1", "what-if")
	p.press("button", "Edit state")
	p.until(`document.querySelector("dialog textarea")?.value.includes("9007199254740993")`)
	p.fill("State", `{"text": "Smaller", "cents": 5}`)
	p.press("dialog button", "Save")
	p.sees(".steps", "State edited")
	p.press("button", "Resume")
	p.sees(".question", "Smaller")
	p.press("a", "Inbox")
	p.sees("h1", "Inbox")
	p.press("button", "Reject")
	p.sees("main", "Nothing is waiting")
	equal(t, "the original", stateOf(s.rest("ticket/7").Run), ticket{"Charged twice", 9007199254740993, []string{"refunded"}, true})
	equal(t, "the fork", stateOf(s.rest("what-if").Run), ticket{"Smaller", 5, []string{"declined"}, true})

	p.visit("#/runs/ticket%2F7/state?step=1")
	p.do("reload", chromedp.Reload())
	p.sees(".state-body", "false")
	contains(t, p.download("Download DOT", "ticket_7.dot"), "digraph")
}

func (p tab) download(button, name string) string {
	folder := p.t.TempDir()
	must(chromedp.CallBrowser(p.ctx, browser.SetDownloadBehavior, browser.SetDownloadBehaviorParams{
		Behavior: browser.SetDownloadBehaviorBehaviorAllow, DownloadPath: folder, EventsEnabled: new(true),
	}))
	ctx, cancel := context.WithTimeout(p.ctx, patience)
	defer cancel()
	progress := chromedp.BrowserEvents(ctx, browser.DownloadProgress)
	p.press("button", button)
	for event, err := range progress {
		if check(p.t, err); event.State == browser.DownloadProgressStateCompleted {
			break
		}
	}
	return string(must(os.ReadFile(filepath.Join(folder, name))))
}

func watchTeam(t *testing.T, open func(string) tab) {
	g := newGate()
	team := research(checkpoint.NewMemory(), g.wait)
	s := serve(t, inspect.Config{}, team)
	check(t, team.Submit(t.Context(), "r", must(json.Marshal(nodes.State{Request: "Who ran the estate?"}))))
	p := open(s.server.URL + "/#/runs/r")
	p.press("button", "Resume")

	p.sees(`.subtask:has(.span[data-status="running"])`, "writer")
	g.open <- struct{}{}
	p.sees(".stream", "He answered for its harvest.")
	p.sees(".budget", "7 left")
	p.press("summary", "rolls")
	for _, shown := range []string{"Find reeves in the manorial rolls.", "kept the accounts", "search", "1,285 tokens · cost 0.0031"} {
		p.sees(".subtask[open]", shown)
	}
	equal(t, "file", p.download("sources.csv", "sources.csv"), sources)

	close(g.open)
	p.sees(".overview", "Outcome: Completed")
	p.sees(".overview", "5,470 tokens")
	p.until(`!document.querySelector(".stream") && document.querySelector(".subtask[open]")`)
}

type booking struct {
	Guest  string            `json:"guest"`
	Nights int               `json:"nights"`
	Rate   float64           `json:"rate,omitempty"`
	Late   bool              `json:"late"`
	Extras []string          `json:"extras"`
	Tags   map[string]string `json:"tags,omitempty"`
	Car    *struct {
		Plate string `json:"plate"`
	} `json:"car,omitempty"`
}

func answerByForm(t *testing.T, open func(string) tab) {
	type desk struct {
		Booking  booking        `json:"booking"`
		Approval nodes.Approval `json:"approval"`
	}
	b := graph.New[desk]("desk")
	b.AddNode("ask", func(ctx context.Context, d *desk) (err error) {
		if d.Booking, err = graph.NewQuestion[string, booking]("book").Ask(ctx, "Who is coming?"); err == nil {
			d.Approval, err = nodes.ReviewPlan.Ask(ctx, nodes.PlanRequest{})
		}
		return err
	})
	b.SetEntry("ask")
	b.AddEdge("ask", graph.End)
	s := serve(t, inspect.Config{}, must(b.Compile(graph.Config{Store: checkpoint.NewMemory()})).Untyped())
	s.settle("desk", "r", `{}`)

	p := open(s.server.URL + "/#/inbox")
	p.fill("Guest", "Customer 31")
	p.fill("Rate", "9.5")
	p.press("button", "Add an item")
	p.fill("Item", "breakfast")
	p.fill("Tags", "{oops")
	p.press("button", "Send answer")
	p.sees(".problem", "Tags (optional) is not JSON")
	p.fill("Tags", `{"floor": "2"}`)
	p.press("button", "Edit as JSON")
	p.press("button", "Edit as a form")
	p.press("button", "Send answer")
	p.fill("Reason", "Too dear")
	p.press("button", "Reject")
	p.sees("main", "Nothing is waiting")
	equal(t, "state", decoded[desk](string(s.rest("r").State)), desk{
		booking{Guest: "Customer 31", Rate: 9.5, Extras: []string{"breakfast"}, Tags: map[string]string{"floor": "2"}},
		nodes.Approval{Reason: "Too dear"},
	})
}

func showMarkupAsText(t *testing.T, open func(string) tab) {
	const markup = `<b class="theirs">bold</b>`
	s := serve(t, inspect.Config{}, support(checkpoint.NewMemory()))
	s.settle("support", markup, fmt.Sprintf(`{"text": %q, "cents": 1}`, markup))
	p := open(s.server.URL)
	p.press("td a", markup)
	p.sees("h1", markup)
	p.sees(".question", markup)
	p.sees(".steps", "bold</b>")
	equal(t, "elements made from text", evaluate[int](p, `document.querySelectorAll(".theirs").length`), 0)
	equal(t, "files from elsewhere", evaluate[[]string](p,
		`performance.getEntriesByType("resource").map(e => e.name).filter(name => !name.startsWith(location.origin))`), []string{})
}

func signInToReadOnly(t *testing.T, open func(string) tab) {
	store := checkpoint.NewMemory()
	must(support(store).Start(t.Context(), "waits", json.RawMessage(`{"cents": 1}`)))
	must(counter(store, idle).Start(t.Context(), "long", json.RawMessage(`{"to": 60}`)))
	h, mux := must(inspect.New(inspect.Config{Store: store, Token: "sesame", ReadOnly: true})), http.NewServeMux()
	mux.Handle("/admin/reeve/", h)
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)

	p := open(server.URL + "/admin/reeve#/runs/waits")
	p.fill("Token", "wrong\r")
	p.sees(".problem", "refused")
	p.fill("Token", "sesame\r")
	p.sees(".question", "Approve refund")
	equal(t, "buttons", evaluate[[]string](p, `[...document.querySelectorAll("button")].map(b => b.innerText)`), []string{"Download DOT", "Mermaid"})

	p = open(server.URL + "/admin/reeve/#token=sesame")
	p.press("a", "long")
	p.sees(".visits", "60")
	p.press("a", "Oldest")
	p.sees(`[data-step="0"]`, "Started")
	equal(t, "address", evaluate[string](p, "location.hash"), "#/runs/long/timeline?to=24")
}
