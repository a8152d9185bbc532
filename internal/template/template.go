// Package template fills {parameter} and ${VARIABLE} into the text of a team file.
//
// {{name}} is the text {name}, and $${NAME} is the text ${NAME}. Braces around
// anything but a name are left alone. What is filled in is never read again.
package template

import (
	"encoding/json"
	"os"
	"regexp"
	"strings"
)

var mark = regexp.MustCompile(`\$?\$\{[A-Za-z_]\w*\}|\{\{[A-Za-z_][\w.-]*\}\}|\{[A-Za-z_][\w.-]*\}`)

// Part is either fixed text or a parameter.
type Part struct{ Text, Parameter string }

// Template is text with its variables filled in. No two parts of fixed text are neighbours.
type Template []Part

// Variables returns the names of the environment variables that text uses.
func Variables(text string) []string {
	var names []string
	for _, m := range mark.FindAllString(text, -1) {
		if name, ok := strings.CutPrefix(m, "${"); ok {
			names = append(names, strings.TrimSuffix(name, "}"))
		}
	}
	return names
}

// Parse fills in the variables, without the line break that often ends a secret.
func Parse(text string) Template {
	var t Template
	fixed := func(text string) {
		if last := len(t) - 1; last >= 0 && t[last].Parameter == "" {
			t[last].Text += text
		} else if text != "" {
			t = append(t, Part{Text: text})
		}
	}
	end := 0
	for _, span := range mark.FindAllStringIndex(text, -1) {
		fixed(text[end:span[0]])
		end = span[1]
		switch m := text[span[0]:end]; m[:2] {
		case "$$":
			fixed(m[1:])
		case "${":
			fixed(strings.TrimRight(os.Getenv(m[2:len(m)-1]), "\r\n"))
		case "{{":
			fixed(m[1 : len(m)-1])
		default:
			t = append(t, Part{Parameter: m[1 : len(m)-1]})
		}
	}
	fixed(text[end:])
	return t
}

// Prefix returns the fixed text before the first parameter, and whether that is all.
func (t Template) Prefix() (text string, whole bool) {
	if len(t) == 0 {
		return "", true
	}
	return t[0].Text, len(t) == 1 && t[0].Parameter == ""
}

// String returns the text with its parameters as they were written.
func (t Template) String() string {
	var b strings.Builder
	for _, p := range t {
		if b.WriteString(p.Text); p.Parameter != "" {
			b.WriteString("{" + p.Parameter + "}")
		}
	}
	return b.String()
}

// Values holds the parameters of one call.
type Values map[string]json.RawMessage

// Text returns a string as it is and any other value as JSON. It is false for a value that is not given.
func (v Values) Text(name string) (string, bool) {
	raw := v[name]
	if raw == nil || string(raw) == "null" {
		return "", false
	}
	var text string
	if json.Unmarshal(raw, &text) != nil {
		return string(raw), true
	}
	return text, true
}

// Fill returns the text, or false if one of its parameters is not given.
func (t Template) Fill(values Values) (string, bool) {
	var b strings.Builder
	for _, p := range t {
		value, given := values.Text(p.Parameter)
		if p.Parameter != "" && !given {
			return "", false
		}
		if b.WriteString(p.Text); p.Parameter != "" {
			b.WriteString(value)
		}
	}
	return b.String(), true
}
