package template

import "testing"

func TestFill(t *testing.T) {
	t.Setenv("TOKEN", "{a}\r\n")
	values := Values{"a": []byte(`"${TOKEN}{n}"`), "n": []byte("9007199254740993"), "null": []byte("null")}
	for text, want := range map[string]string{
		"{a} {n}":                    "${TOKEN}{n} 9007199254740993",
		"x${TOKEN}y":                 "x{a}y",
		"{{a}} $${TOKEN} $TOKEN":     "{a} ${TOKEN} $TOKEN",
		`{"n": {n}} {{.Go}} x{2} {}`: `{"n": 9007199254740993} {{.Go}} x{2} {}`,
	} {
		if got, given := Parse(text).Fill(values); got != want || !given {
			t.Errorf("%s gives %s", text, got)
		}
	}
	for _, text := range []string{"x{missing}", "{null}"} {
		if got, given := Parse(text).Fill(values); given {
			t.Errorf("%s gives %q", text, got)
		}
	}
}
