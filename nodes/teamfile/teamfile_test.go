package teamfile_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/tmc/langchaingo/llms"
	"golang.org/x/text/encoding/unicode"

	"github.com/reeve-go/reeve/checkpoint"
	"github.com/reeve-go/reeve/graph"
	"github.com/reeve-go/reeve/internal/assert"
	"github.com/reeve-go/reeve/internal/vendortest"
	"github.com/reeve-go/reeve/nodes"
	"github.com/reeve-go/reeve/nodes/modeltest"
	"github.com/reeve-go/reeve/nodes/teamfile"
)

func TestBothShapesRunThroughTheRealClients(t *testing.T) {
	delegate := modeltest.Call("delegate", nodes.Delegation{ID: "a", Worker: "billing_agent", Goal: "Refund."})
	finish := modeltest.Call("finish", `{"forward":"a"}`)

	model := modeltest.New(delegate,
		modeltest.Call("search_billing_faqs", `{"query":"x"}`).AndCall("process_refund", `{"cents":5}`), modeltest.Text("Done."), finish)
	openai := vendortest.OpenAI(t, model)
	openai.Setenv(t)
	run := assert.Must(compile(t, "testdata/keyed.yaml", registered(), nil).Start(t.Context(), "run", nodes.State{Request: "Help."}))
	assert.Equal(t, "answer", run.State.Answer, "Done.")
	assert.Contains(t, model.Requests()[0].System, "billing_agent", "Charges, refunds and invoices")
	assert.Contains(t, model.Requests()[2].Text(), "You are Billing Agent.", "source: faq 7", "refunded 5 cents")
	assert.Equal(t, "models", []any{openai.Requests()[0].Body["model"], openai.Requests()[1].Body["model"]}, []any{"gpt-4o", "gpt-4.1-mini"})

	vendortest.Anthropic(t, modeltest.New(delegate, modeltest.Text("Done."), finish)).Setenv(t)
	t.Setenv("REEVE_MODEL", "claude-sonnet-4-5")
	run = assert.Must(compile(t, "testdata/listed.yaml", teamfile.Options{}, nil).Start(t.Context(), "run", nodes.State{Request: "Help."}))
	assert.Equal(t, "graph and answer", run.Graph+": "+run.State.Answer, "Help Desk: Done.")
}

// unopened ignores what cannot be compared.
var unopened = cmpopts.IgnoreInterfaces(struct{ llms.Model }{})

func TestEverySettingReachesTheTeam(t *testing.T) {
	file := assert.Must(teamfile.Check("testdata/everything.yaml", teamfile.Options{}))
	small := &nodes.Price{Input: 0.4, Output: 1.6}
	assert.Equal(t, "team", file.Team, nodes.Team{
		Name: "Help Desk", Context: "The shop sells tea.", MaxDepth: 2, Version: 2, ReviewPlan: true,
		Supervisor: nodes.Supervisor{
			Instructions: "Lead.", Price: &nodes.Price{Input: 2, Output: 8}, FallbackPrice: small, TextOnly: true,
			PromptSize: 30000, Corrections: -1, MaxTurns: 7, MaxReplyTokens: 900, Timeout: -1,
		},
		Route:     nodes.Routing{Rules: []nodes.Rule{{Worker: "billing", Keywords: []string{"refund"}, Pattern: `INV-\d+`, When: "request.text.size() > 900", Label: "money"}}},
		Assign:    nodes.Routing{Rules: []nodes.Rule{{Worker: "orders"}}},
		Authority: nodes.Authority{NoRetry: true, NoReassign: true, NoAbort: true, NoQuestions: true},
		Budget:    nodes.Budget{Delegations: 9, Tokens: -1, Cost: 1.5, Time: 90 * time.Minute, AskToRaise: true},
		Workers: []nodes.Worker{{
			Name: "billing", Description: "Charges and refunds.", Timeout: 90 * time.Second, Fallback: "orders", Optional: true, Revisions: -1, NoEscalation: true,
			Retry: graph.RetryPolicy{Attempts: 3, Backoff: 2 * time.Second, MaxBackoff: 30 * time.Second},
			Agent: &nodes.Agent{Instructions: "Bill.", Price: small, MaxTokens: 20000, MaxHistory: 50000, NoStream: true, Tools: []nodes.Tool{
				{Name: "refund", Description: "Refund an order.", ApproveWhen: "(args.cents > 5000\n) || (args.cents < 1\n)", AtMostOnce: true, MaxOutput: 2000, Timeout: 20 * time.Second},
				{Name: "notify", Approve: true, Timeout: time.Minute},
				{Name: "search_faqs", Description: "Search faqs for passages, the best first. Cite the source of each one that you use. Answers on billing."},
			}},
			Gates: []nodes.Gate{
				{Name: "sure", CEL: "report.confidence >= 0.7", Feedback: "Be sure."},
				{Schema: json.RawMessage(`{"required":["cents"],"type":"object"}`)},
				{Reviewer: &nodes.Agent{Instructions: "Check the tone.", Price: small}},
				{Worker: "checker"},
			},
		}, {
			Name: "orders", Description: "Parcels and returns.", FailRun: true,
			Team: &nodes.Team{Supervisor: nodes.Supervisor{Price: small}, Workers: []nodes.Worker{{Name: "tracker", Agent: &nodes.Agent{
				Instructions: "You are tracker.", Price: small, Tools: []nodes.Tool{{Name: "version", Timeout: time.Minute}, {Name: "track"}, {Name: "files"}},
			}}}},
		}, {
			Name: "checker", Description: "Checker", Standby: true, Agent: &nodes.Agent{Instructions: "You are Checker.", Price: small},
		}},
	}, unopened, cmpopts.IgnoreUnexported(nodes.Tool{}), cmpopts.IgnoreFields(nodes.Tool{}, "Func", "Schema"),
		cmpopts.IgnoreFields(nodes.Team{}, "Plan", "Route.Router"), cmpopts.IgnoreTypes([]graph.Migration{}))

	assert.Equal(t, "schema", string(file.Team.Workers[0].Agent.Tools[0].Schema), `{"additionalProperties":false,"properties":{`+
		`"cents":{"type":"integer","minimum":0,"maximum":100000},"order":{"type":"string","description":"The order's number.","pattern":"^\\d+$"},`+
		`"reason":{"type":"string","enum":["late","broken"]}},"required":["order","cents"],"type":"object"}`)
	assert.Equal(t, "plan", assert.Must(file.Team.Plan(t.Context(), nodes.Request{Text: "{request} tea"})), []nodes.Delegation{
		{ID: "look", Worker: "orders", Goal: "Look into: {request} tea", Constraints: "Be brief.", Expect: "A list.", MaxTurns: 3, MaxTokens: 500},
		{ID: "billing", Worker: "billing", Goal: "{request} tea", After: []string{"look"}, Optional: true},
	})
	assert.Equal(t, "search", assert.Must(file.Team.Workers[0].Agent.Tools[2].Func(t.Context(), []byte(`{"query":"invoice"}`))),
		"[1] source: refunds.md:5-7 (Invoices)\n# Invoices\n\nInvoices go out on the first of the month.")
	assert.Contains(t, assert.Must(file.Compile(graph.Config{})).DOT(), "billing", "tracker")
	assert.Contains(t, fmt.Sprint(file.Warnings), "GATEWAY_KEY is not set", "SHOP_TOKEN is not set", "WEBHOOK is not set")
}

func TestEveryMistakeIsReportedAtOnce(t *testing.T) {
	_, err := teamfile.Check("testdata/mistakes.yaml", teamfile.Options{Model: "gpt-4.1"})
	if _, ok := errors.AsType[*teamfile.Error](err); !ok {
		t.Fatalf("got %v", err)
	}
	got := strings.ReplaceAll(err.Error(), "testdata/", "") + "\n"
	if updating() {
		if err := os.WriteFile("testdata/mistakes.txt", []byte(got), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	assert.Equal(t, "problems", got, sample("mistakes.txt"))
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	utf16 := func(e unicode.Endianness, bom unicode.BOMPolicy) func(string) string {
		return func(s string) string {
			return assert.Must(unicode.UTF16(e, bom).NewEncoder().String(strings.ReplaceAll(s, "\n", "\r\n")))
		}
	}
	describe := func(text string) string {
		file, err := teamfile.Check(write(t, text), registered())
		if err != nil {
			return err.Error()
		}
		w := file.Team.Workers[0]
		return fmt.Sprint(file.Team.Name, w.Name, w.Description, strings.Fields(w.Agent.Instructions), len(w.Agent.Tools))
	}
	for _, text := range []string{sample("keyed.yaml"), sample("listed.yaml")} {
		for name, save := range map[string]func(string) string{
			"BOM":            func(s string) string { return "\ufeff" + s },
			"CRLF":           strings.NewReplacer("\n", "\r\n").Replace,
			"CR":             strings.NewReplacer("\n", "\r").Replace,
			"UTF-16":         utf16(unicode.LittleEndian, unicode.UseBOM),
			"UTF-16, no BOM": utf16(unicode.BigEndian, unicode.IgnoreBOM),
			"no last break":  strings.TrimSpace,
			"tabs as gaps":   strings.NewReplacer(": ", ":\t", "agents:", "\t\nagents:\t# all").Replace,
			"comments":       func(s string) string { return "# A team.\n---\n" + s + "# The end.\n...\n" },
			"no-break space": strings.NewReplacer("Help Desk", "Help\u00a0Desk", "Billing Agent", "Billing\u00a0Agent").Replace,
			"capitals":       strings.NewReplacer("supervisor", "Supervisor").Replace,
			"anchors": func(s string) string {
				return "x-named: &named {name: Billing Agent}\n" + strings.ReplaceAll(s, "name: Billing Agent", "<<: *named")
			},
		} {
			assert.Equal(t, name, describe(save(text)), describe(text))
		}
		assert.Contains(t, describe(strings.ReplaceAll(text, "    ", "\t")), "indented with a tab")
		assert.Contains(t, describe(strings.ReplaceAll(text, "name: ", "name:\u00a0")), "no-break")
		assert.Contains(t, describe(strings.ReplaceAll(text, "Charges", "Ch\xe8ques")), "save it as UTF-8")
		assert.Contains(t, describe(text+strings.Repeat("#", 1<<20)), "the limit is 1 MiB")
	}
	assert.Contains(t, describe("- a"), "team.yaml:1:1: the file must be a map")
	assert.Contains(t, describe("name: x"), `team.yaml:1:1: the file needs the key "agents"`)
	assert.Contains(t, describe("agents: []"), "team.yaml:1:9: a team needs at least one worker")
	if _, err := teamfile.Check("missing.yaml", teamfile.Options{}); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("a missing file: %v", err)
	}
}

func TestAnIDIsTheNameInSnakeCase(t *testing.T) {
	for name, want := range map[string]string{
		"Billing Agent": "billing_agent", "BillingAgent": "billing_agent", "HRAgent": "hr_agent", "APIs & Tools": "apis_tools",
		" Tier-2  support! ": "tier_2_support", "Café Größe ✅": "cafe_grosse", "Buyer's Aide": "buyers_aide", "already_snake": "already_snake",
		"B2B Sales": "b2b_sales",
	} {
		file := assert.Must(teamfile.Check(write(t, fmt.Sprintf("agents: [{name: %q}]", name)), teamfile.Options{}))
		assert.Equal(t, name, file.Team.Workers[0].Name, want)
	}
}

func TestWhereAMissingModelComesFrom(t *testing.T) {
	const agents = "orchestration: {model: lead}\nagents: {a: {effort: low}}\n"
	for _, tt := range []struct{ file, option, env, want string }{
		{agents + "model: top", "option", "env", "top, low"},
		{agents, "option, high", "env", "option, low"},
		{agents, "", "env", "env, low"},
		{agents, "", "", "lead, low"},
		{agents + "models: {env: real}", "", "env", "real, low"},
	} {
		t.Setenv("REEVE_MODEL", tt.env)
		var last string
		compile(t, write(t, tt.file), teamfile.Options{Model: tt.option, OpenModel: func(name string) (llms.Model, error) {
			last = name
			return modeltest.New(), nil
		}}, nil)
		assert.Equal(t, "model", last, tt.want)
	}
	t.Setenv("REEVE_MODEL", "")
	_, err := teamfile.Load(t.Context(), "testdata/listed.yaml", teamfile.Options{})
	assert.Equal(t, "error", fmt.Sprint(err), "testdata/listed.yaml:3:3: no model is named; add one such as model: gpt-4.1, or pass --model, or set REEVE_MODEL")
	_, err = teamfile.Load(t.Context(), "testdata/keyed.yaml", registered())
	assert.Contains(t, fmt.Sprint(err), "keyed.yaml:1:45: openai:gpt-4o needs a key: set OPENAI_API_KEY")
	_, err = teamfile.Check(write(t, "orchestration: {budget: {cost: 1}}\nagents: {a: {}}"), teamfile.Options{Model: "o3"})
	assert.Contains(t, fmt.Sprint(err), "the model has no price under models")
}

func TestAModelMayHaveItsOwnServerAndKey(t *testing.T) {
	server := vendortest.OpenAI(t, modeltest.New(modeltest.Text("Hello.")))
	t.Setenv("GATEWAY", server.URL)
	t.Setenv("GATEWAY_KEY", vendortest.Key)
	path := write(t, solo+"agents: {clerk: {model: deep, effort: high}}\nmodels: {deep: {name: o3, base_url: '${GATEWAY}', api_key: '${GATEWAY_KEY}'}}")
	run := assert.Must(compile(t, path, teamfile.Options{}, nil).Start(t.Context(), "run", nodes.State{Request: "Hi."}))
	assert.Equal(t, "answer and effort", fmt.Sprint(run.State.Answer, server.Requests()[0].Body["reasoning_effort"]), "Hello.high")
}

func TestRulesThenExamplesThenTheRouterModel(t *testing.T) {
	model := modeltest.Func(func(_ context.Context, _ modeltest.Request) modeltest.Reply { return modeltest.Text("other") })
	g := compile(t, write(t, `
orchestration: {model: none, router_model: any, rules: [{worker: other, keywords: [urgent]}]}
agents:
  billing: {examples: [refund my card, refund the charge, my card was charged twice, a wrong charge on my card, refund the invoice, the invoice is wrong]}
  orders: {examples: [track my parcel, where is the parcel, the parcel is late, track the delivery, my delivery is late, where is my delivery]}
  other: {}`), using(model), nil)
	for request, want := range map[string]string{"urgent refund": "other rule 1", "track my late parcel": "orders router 1", "天気": "other router 2"} {
		before := len(model.Requests())
		s := assert.Must(g.Start(t.Context(), request, nodes.State{Request: request})).State.Subtasks[0]
		assert.Equal(t, request, fmt.Sprint(s.Worker, " ", s.RoutedBy, " ", len(model.Requests())-before), want)
	}
}

func TestAPausedRunSurvivesARename(t *testing.T) {
	const text = solo + "agents: {clerk: {tools: [{name: process_refund, approve: true}]}}\n"
	store, model := checkpoint.NewMemory(), modeltest.New(modeltest.Call("process_refund", `{"cents":5}`), modeltest.Text("Done."))
	run := assert.Must(compile(t, write(t, text), using(model), store).Start(t.Context(), "run", nodes.State{Request: "Refund."}))
	assert.Equal(t, "status", run.Status, graph.Paused)

	renamed := strings.ReplaceAll(text, "clerk", "cashier")
	stranded := 0
	for range assert.Must(assert.Must(teamfile.Check(write(t, renamed), using(nil))).Compile(graph.Config{Store: store})).Stranded(t.Context()) {
		stranded++
	}
	assert.Equal(t, "stranded without renames", stranded, 1)

	renamed += "version: 3\nrenames: [{from: clerk, to: teller, version: 1}, {from: teller, to: cashier, version: 3}]"
	run = assert.Must(compile(t, write(t, renamed), using(model), store).Resume(t.Context(), "run", nodes.Approve(run.Questions[0].ID)))
	assert.Equal(t, "result", []string{run.State.Answer, run.State.Subtasks[0].Worker, run.State.Subtasks[0].FirstWorker}, []string{"Done.", "cashier", ""})
}

func FuzzCheck(f *testing.F) {
	for _, name := range []string{"keyed.yaml", "listed.yaml", "everything.yaml", "mistakes.yaml"} {
		f.Add(sample(name))
	}
	f.Fuzz(func(t *testing.T, text string) {
		// Knowledge is left out, so that no input reads beyond the test's folder.
		file, err := teamfile.Check(write(t, strings.ReplaceAll(text, "knowledge", "x-")), registered())
		if _, located := errors.AsType[*teamfile.Error](err); err != nil && !located {
			t.Fatal(err)
		}
		if err == nil {
			assert.Must(file.Compile(graph.Config{}))
		}
	})
}
