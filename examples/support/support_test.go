package main

import (
	"context"
	"encoding/json"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/reeve-go/reeve/internal/testenv"
	"github.com/reeve-go/reeve/internal/vendortest"
	"github.com/reeve-go/reeve/nodes/modeltest"
)

const asProgram = "SUPPORT_AS_PROGRAM"

func TestMain(m *testing.M) {
	if os.Getenv(asProgram) != "" {
		main()
		return
	}
	os.Unsetenv("REEVE_MODEL")
	m.Run()
}

// folder runs commands on one desk, opening and closing its files for each.
type folder struct {
	*testing.T
	dir string
}

func newFolder(t *testing.T) folder { return folder{t, t.TempDir()} }

func (f folder) try(args ...string) (string, error) {
	var out strings.Builder
	err := run(f.Context(), append([]string{"-dir", f.dir}, args...), &out, io.Discard)
	return out.String(), err
}

func (f folder) run(args ...string) string {
	f.Helper()
	out, err := f.try(args...)
	if err != nil {
		f.Fatalf("%q: %v", args, err)
	}
	return out
}

func (f folder) expect(out string, parts ...string) {
	f.Helper()
	for _, part := range parts {
		if !strings.Contains(out, part) {
			f.Fatalf("no %q in:\n%s", part, out)
		}
	}
}

func (f folder) read(name string) string {
	f.Helper()
	data, err := os.ReadFile(filepath.Join(f.dir, name))
	if err != nil && !os.IsNotExist(err) {
		f.Fatal(err)
	}
	return string(data)
}

func (f folder) write(name, data string) string {
	f.Helper()
	path := filepath.Join(f.dir, name)
	if err := os.WriteFile(path, []byte(data), 0o600); err != nil {
		f.Fatal(err)
	}
	return path
}

func (f folder) expectLedger(want ...int) {
	f.Helper()
	var got []int
	for line := range strings.Lines(f.read("ledger.jsonl")) {
		var e entry
		if err := json.Unmarshal([]byte(line), &e); err != nil {
			f.Fatalf("ledger line %q: %v", line, err)
		}
		got = append(got, e.Order)
	}
	if slices.Sort(got); !slices.Equal(got, want) {
		f.Fatalf("the ledger has orders %v, want %v", got, want)
	}
}

func TestThreeWorkersGiveOneReply(t *testing.T) {
	f := newFolder(t)
	f.expect(f.run("-id", "a", "return order 1042, refund it, and what is your returns policy?"), "a is paused", "Refund $34.90")
	f.expectLedger()
	f.expect(f.run("-list"), "a\tpaused", "1 paused for a refund")
	f.expect(f.run("-approve", "a"), "a is done", "R-1042", "refunded $34.90", "within 30 days")
	if _, err := f.try("-approve", "a"); err == nil {
		t.Error("a second approval was taken")
	}
	f.expect(f.run("-list"), "0 in all")
	f.expectLedger(1042)
}

func TestRepliesThatNeedNoApproval(t *testing.T) {
	f := newFolder(t)
	for text, want := range map[string]string{
		"Where is order 1001?":         "shipped 3 days ago",
		"I want to return #1002":       "days for a return are over",
		"refund order 9999":            "We have no order 9999",
		"Was order 1042 refunded yet?": "has not been refunded",
		"How long is the warranty?":    "within 2 years",
	} {
		f.expect(f.run(text), "is done", want)
	}
}

func TestOnlyTheRefundsAskedFor(t *testing.T) {
	for text, want := range map[string][]int{
		"Refund orders 1001, 1002, 1003 and 1004":           {1001, 1002, 1003, 1004},
		"where is order 1001? Also refund order 1002.":      {1002},
		"Order 1001 is fine but 1002 broke, so refund it":   {1002},
		"Refund please, order no. 1042 has not arrived":     {1042},
		"I want my money back for #1042":                    {1042},
		"Is it possible to get a refund for order 1042?":    {1042},
		"Why have you not refunded order 1042?":             {1042},
		"Refund order 1042. Refund 1042!":                   {1042},
		"Don’t refund order 1042, just tell me where it is": nil,
		"Where is my refund for order 1042?":                nil,
		"What is the refund policy for order 1042?":         nil,
		"Refund the $1042 that the cash machine kept":       nil,
	} {
		if got := readMessage(text).Refunds; !slices.Equal(got, want) {
			t.Errorf("%q asks for %v, want %v", text, got, want)
		}
	}
}

func TestRejectedRefundIsNotPaid(t *testing.T) {
	f := newFolder(t)
	f.expect(f.run("-id", "a", "refund orders 1042 and 1043"), "order 1042", "order 1043")
	f.expect(f.run("-reject", "a", "it", "was", "used"), "cannot refund order 1042: it was used", "cannot refund order 1043")
	f.expectLedger()
}

func TestTwoRequestsForOneOrder(t *testing.T) {
	f := newFolder(t)
	f.run("refund order 1042")
	f.run("money back for order 1042, please")
	f.expect(f.run("-approve-all"), "We have refunded", "already refunded", "2 done")
	f.expect(f.run("refund order 1042"), "is done", "already refunded")
	f.expectLedger(1042)
}

// Putting the old store back leaves what a crash during the ledger's write would.
func TestCrashAtEachPartOfTheWrite(t *testing.T) {
	f := newFolder(t)
	f.run("refund order 1001")
	f.run("-approve-all")
	f.run("-id", "a", "refund order 1042")
	store, before := f.read("runs.db"), f.read("ledger.jsonl")
	f.run("-approve", "a")
	after := f.read("ledger.jsonl")
	for _, size := range []int{len(before), len(before) + 20, len(after) - 1, len(after)} {
		f.write("runs.db", store)
		f.write("ledger.jsonl", after[:size])
		f.expect(f.run("-approve", "a"), "We have refunded $34.90")
		f.expectLedger(1001, 1042)
	}
}

func TestFailedWriteGoesToAPerson(t *testing.T) {
	f := newFolder(t)
	ledger := filepath.Join(f.dir, "ledger.jsonl")
	if err := os.Symlink(filepath.Join(f.dir, "missing", "file"), ledger); err != nil {
		t.Skip("no symbolic links here:", err)
	}
	f.run("-id", "a", "refund order 1042")
	f.expect(f.run("-approve", "a"), "a is paused", "billing failed")
	if err := os.Remove(ledger); err != nil {
		t.Fatal(err)
	}
	f.run("-answer", "a", "billing")
	f.expect(f.run("-approve", "a"), "We have refunded")
	f.expectLedger(1042)
}

func TestPersonRoutesOrReplies(t *testing.T) {
	f := newFolder(t)
	f.expect(f.run("-id", "a", "1042 is awful"), "a is paused", "Who should take this")
	f.expect(f.run("-answer", "a", "Orders, billing"), "Refund $34.90")
	f.expect(f.run("-approve", "a"), "R-1042", "We have refunded")

	f.run("-id", "b", "hello\x1b[2J")
	out := f.run("-list") + f.run("-answer", "b", "Hello to you.\x1b]0;title\a")
	f.expect(out, "b is done", "Hello to you.")
	if strings.ContainsAny(out, "\x1b\a") {
		t.Errorf("an escape reached the terminal: %q", out)
	}
}

func TestModelTakesOnlyWhatRulesMiss(t *testing.T) {
	server := vendortest.OpenAI(t, modeltest.Func(func(_ context.Context, r modeltest.Request) modeltest.Reply {
		if strings.Contains(r.Last().Text, "broken") {
			return modeltest.Text("policy")
		}
		return modeltest.Text("none")
	}))
	server.Setenv(t)
	t.Setenv("REEVE_MODEL", "openai:gpt-4.1")
	f := newFolder(t)
	f.run("where is order 1001?")
	if n := len(server.Requests()); n != 0 {
		t.Errorf("%d model calls for a message that a rule takes", n)
	}
	f.expect(f.run("What is the weather like?"), "Who should take this")

	server.Inject(vendortest.Fault{Status: 400})
	if out, err := f.try("-id", "a", "My kettle is broken"); err == nil || !strings.Contains(out, "-resume a") {
		t.Fatalf("a refused model call gave %q, %v", out, err)
	}
	f.expect(f.run("-resume", "a"), "a is done", "Warranty")
}

func TestBadInputIsNamed(t *testing.T) {
	f := newFolder(t)
	for want, args := range map[string][]string{
		"no text":        {" "},
		"not found":      {"-approve", "nobody"},
		"does not go":    {"-list", "-approve-all"},
		"takes no text":  {"-approve", "a", "b"},
		"takes no value": {"-approve-all=false"},
		"-aprove":        {"hello", "-aprove"},
		"missing.txt":    {"-inbox", "missing.txt"},
	} {
		if _, err := f.try(args...); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", args, err, want)
		}
	}
	f.write("ledger.jsonl", "{\"ord\n{\"order\":1}\n")
	if _, err := f.try("-list"); err == nil || !strings.Contains(err.Error(), "line 1 is damaged") {
		t.Errorf("a damaged ledger gave %v", err)
	}
}

func TestGraphvizDrawsTheGraphAndARun(t *testing.T) {
	f, dot := newFolder(t), testenv.Graphviz(t)
	f.run("-id", "a", "refund order 1042")
	for want, args := range map[string][]string{"billing": {"-dot"}, "paused": {"-dot", "a"}} {
		cmd := exec.Command(dot, "-Tsvg")
		cmd.Stdin = strings.NewReader(f.run(args...))
		svg, err := cmd.Output()
		if err != nil {
			t.Fatal(err)
		}
		f.expect(string(svg), "supervisor", want)
	}
}
