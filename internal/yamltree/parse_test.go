package yamltree

import (
	"fmt"
	"strings"
	"testing"
)

func TestValues(t *testing.T) {
	for text, want := range map[string]string{
		"a: &x {b: 1, c: 1}\nd:\n  c: 2\n  <<: *x":           `{"a":{"b":1,"c":1},"d":{"b":1,"c":2}}`,
		"- &x {b: 1}\n- &y {b: 2, c: 2}\n- <<: [*x, *y]":     `[{"b":1},{"b":2,"c":2},{"b":1,"c":2}]`,
		"%YAML 1.2\n---\na: 1 # one\n...\n---\n":             `{"a":1}`,
		"[007, 1.10, no, '1', !!str 2, ~, 9007199254740993]": `["007",1.10,"no","1","2",null,9007199254740993]`,
		"a: |\n  x": `{"a":"x\n"}`,
		"a:\tx\ty\t# c\n\t\n\t# d\nb: [\"\t\",\tz]": `{"a":"x\ty","b":["\t","z"]}`,
		"é: 'ü\tö'": `{"é":"ü\tö"}`,
		"a: |\n  x:\ty\n\n  \tz\nb: |\n  \u3000日本\n": `{"a":"x:\ty\n\n\tz\n","b":"　日本\n"}`,
		"{\n\t\"a\": [\n\t\ttrue\n\t]\n}":            `{"a":[true]}`,
		"a:\n-\n  b: 1\n- # c\n  b: 2\n":             `{"a":[{"b":1},{"b":2}]}`,
	} {
		if n, problems := Parse(text); problems != nil || string(n.JSON()) != want {
			t.Errorf("%q gives %s, %v", text, n.JSON(), problems)
		}
	}
}

func TestProblems(t *testing.T) {
	bomb, chain := "a0: &a0 [x]\n", "a0: &a0 [x]\n"
	for i := range 80 {
		bomb += fmt.Sprintf("a%d: &a%[1]d [%s]\n", i+1, strings.Repeat(fmt.Sprintf("*a%d,", i), 9))
		chain += fmt.Sprintf("a%d: &a%[1]d [*a%d]\n", i+1, i)
	}
	for _, tt := range [][2]string{
		{"# nothing\n", "1:1 the file is empty"},
		{"a:\n  b: 1\n\tc: 2", "3:1 this line is indented with a tab"},
		{"a: |\n  x\n\t\tb: 1", "3:1 this line is indented with a tab"},
		{"a:\n\u00a0\u00a0b: 1", "2:1 this line is indented with U+00A0"},
		{"name:\u00a0Desk\nb: 1", "1:6 this is a no-break"},
		{"```yaml\na: 1\n```", "1:1 not valid YAML: this is a Markdown code fence"},
		{"a: Charges: refunds", `1:4 not valid YAML: mapping value is not allowed in this context; put text that holds ": " in quotes`},
		{"a: [x, ${Y}]", "1:9 not valid YAML: ',' or ']' must be specified; put text that holds { } in quotes"},
		{"a: !args.ok", "1:4 !args.ok reads as a YAML tag"},
		{"a:\n-\nb: 1", "2:1 this list item is empty"},
		{"a: 1\nb: 2\na: 3", `3:1 "a" is given twice; the first is on line 1`},
		{"a: 1\n---\nb: 2", "3:1 a second YAML document"},
		{"a: &base 1\nb: *bsae", `2:4 *bsae names no anchor that ends before it (put text that starts with * in quotes); did you mean "base"?`},
		{"a: &x [*x]", "1:8 *x names no anchor"},
		{"a: &x 1\nb: {<<: *x}", "2:4 << takes a map"},
		{bomb, "7:9 with its aliases expanded"},
		{chain, "1:1 with its aliases expanded"},
		{strings.Repeat("[", 1000), "1:64 this is nested more than 64"},
		{strings.Repeat("- ", 1000) + "x", "1:129 this is nested more than 64"},
		{strings.Repeat("k", 300) + ": 1", "1:1 a key is at most 256"},
		{strings.Repeat("k: 1\n", 6000), "5001:2 the file has more than 5000 keys"},
	} {
		_, problems := Parse(tt[0])
		if len(problems) != 1 || !strings.HasPrefix(fmt.Sprintf("%d:%d %s", problems[0].Line, problems[0].Column, problems[0].Message), tt[1]) {
			t.Errorf("%.50q gives %.200v, want %s", tt[0], problems, tt[1])
		}
	}
}
