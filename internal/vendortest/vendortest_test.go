package vendortest_test

import (
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/reeve-go/reeve/internal/vendortest"
	"github.com/reeve-go/reeve/nodes/models"
	"github.com/reeve-go/reeve/nodes/modeltest"
)

// checkRefusals sends a valid request, and then the same with each edit {old, new, wanted complaint}.
func checkRefusals(t *testing.T, url, valid string, edits [][3]string) {
	t.Helper()
	for _, edit := range append(edits, [3]string{"", "", "accepted"}) {
		headers, body, _ := strings.Cut(strings.Replace(valid, edit[0], edit[1], 1), "\n\n")
		req, err := http.NewRequestWithContext(t.Context(), http.MethodPost, url, strings.NewReader(body))
		if err != nil {
			t.Fatal(err)
		}
		for line := range strings.SplitSeq(headers, "\n") {
			name, value, _ := strings.Cut(line, ": ")
			req.Header.Set(name, value)
		}
		resp, err := http.DefaultClient.Do(req)
		if err != nil {
			t.Fatal(err)
		}
		answer, _ := io.ReadAll(resp.Body)
		resp.Body.Close()
		if (resp.StatusCode == http.StatusOK) != (edit[0] == "") || !strings.Contains(string(answer), edit[2]) {
			t.Errorf("with %s for %s: %s %s, want %q", edit[1], edit[0], resp.Status, answer, edit[2])
		}
	}
}

var commonEdits = [][3]string{
	{"sk-", "wrong-", "incorrect API key"},
	{"application/json", "text/plain", "content type"},
	{`"model"`, `"engine"`, "unknown field"},
	{`"role":"assistant"`, `"role":"bot"`, "unknown role"},
	{`_id":"a"`, `_id":"b"`, "answers no call"},
	{`"name":"offered"`, `"name":"has space"`, "does not match"},
	{`"name":"called"`, `"name":"has.dot"`, "does not match"},
	{`"type":"object"`, `"type":"string"`, "must be"},
	{`"type":"object"`, `"type":"object","anyOf":[{}]`, "top level"},
	{`{"type":"integer"}`, `{"type":"array"}`, "missing items"},
	{`{"type":"integer"}`, `{"type":"int"}`, "unknown type"},
	{`{"type":"integer"}`, `{"enum":[]}`, "enum is empty"},
}

const schema = `{"type":"object","properties":{"n":{"type":"integer"}}}`

func TestOpenAIRefusals(t *testing.T) {
	const result = `,{"role":"tool","tool_call_id":"a","content":"x"}`
	server := vendortest.OpenAI(t, modeltest.New(modeltest.Text("accepted")))
	checkRefusals(t, server.URL+"/chat/completions", "Content-Type: application/json\nAuthorization: Bearer "+vendortest.Key+`

		{"model":"o3","tools":[{"type":"function","function":{"name":"offered","parameters":`+schema+`}}],
		"messages":[{"role":"user","content":"Hello"},
		{"role":"assistant","tool_calls":[{"id":"a","type":"function","function":{"name":"called","arguments":"{}"}}]}`+result+`]}`,
		append(commonEdits, [][3]string{
			{result, "", "followed at once"},
			{result, `,{"role":"user","content":"x"}` + result, "followed at once"},
			{result, result + result, "answers no call"},
			{`"a","type":"function"`, `"a","type":""`, "of type function"},
			{`"Hello"`, "null", "content is required"},
			{`"o3"`, `"o3","temperature":0`, "temperature"},
			{`"o3"`, `"o3","max_tokens":9`, "max_completion_tokens"},
			{`"o3"`, `"gpt-4o","reasoning_effort":"high"`, "does not take"},
			{`"o3"`, `"o3","stream_options":{}`, "only with stream"},
			{`"o3"`, `"o3","response_format":{"type":"json_object"}`, "word JSON"},
		}...))
}

func TestAnthropicRefusals(t *testing.T) {
	const result = `{"type":"tool_result","tool_use_id":"a","content":"x"}`
	server := vendortest.Anthropic(t, modeltest.New(modeltest.Text("accepted")))
	checkRefusals(t, server.URL+"/messages", "Content-Type: application/json\nAnthropic-Version: 2023-06-01\nX-Api-Key: "+vendortest.Key+`

		{"model":"claude","max_tokens":9,"tools":[{"name":"offered","input_schema":`+schema+`}],
		"messages":[{"role":"user","content":"Hello"},
		{"role":"assistant","content":[{"type":"tool_use","id":"a","name":"called","input":{}}]},
		{"role":"user","content":[`+result+`]}]}`,
		append(commonEdits, [][3]string{
			{"Anthropic-Version", "Other", "anthropic-version"},
			{`"max_tokens":9,`, "", "max_tokens"},
			{result, `{"type":"text","text":"x"},` + result, "followed at once"},
			{result, "", "must not be empty"},
			{`"Hello"`, `" "`, "white space"},
			{`"role":"user"`, `"role":"assistant"`, "start and end with a user"},
			{`"input":{}`, `"input":null`, "an object"},
			{`"id":"a"`, `"id":"a:1"`, "unique ID"},
		}...))
}

func TestSetenvAndFaults(t *testing.T) {
	script := modeltest.New(modeltest.Text("one"), modeltest.Text("two"))
	for name, server := range map[string]*vendortest.Server{"o3": vendortest.OpenAI(t, script), "claude-x": vendortest.Anthropic(t, script)} {
		server.Setenv(t)
		server.Inject(vendortest.Fault{Status: http.StatusTooManyRequests, RetryAfter: "3"})
		m, err := models.Open(name, models.Retries(0))
		if err != nil {
			t.Fatal(err)
		}
		if _, err := m.Call(t.Context(), "Hello"); err == nil || !strings.Contains(err.Error(), "try again in 3s") {
			t.Errorf("%s: %v", name, err)
		}
		if _, err := m.Call(t.Context(), "Hello"); err != nil || len(server.Requests()) != 2 {
			t.Errorf("%s: %v after %d requests", name, err, len(server.Requests()))
		}
	}
}
