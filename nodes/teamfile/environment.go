package teamfile

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/reeve-go/reeve/internal/template"
	"github.com/reeve-go/reeve/internal/yamltree"
)

// variables returns the environment variables that tools and models name. All count as secrets.
func (l *loader) variables() []string {
	var names []string
	for _, section := range []string{"tools", "models"} {
		if n := l.spec.Get(section); n != nil {
			n.Value(func(text *yamltree.Node) any {
				names = append(names, template.Variables(text.Text)...)
				return nil
			})
		}
	}
	return names
}

// parse reports whether every variable in the text is set.
func (l *loader) parse(at *yamltree.Node, text string) (t template.Template, complete bool) {
	complete = true
	for _, name := range template.Variables(text) {
		if strings.TrimSpace(os.Getenv(name)) == "" {
			l.lack(at, "the environment variable %s is not set", name)
			complete = false
		}
	}
	return template.Parse(text), complete
}

// expand is for text that has variables but no parameters.
func (l *loader) expand(at *yamltree.Node, text string) (expanded string, complete bool) {
	t, complete := l.parse(at, text)
	if _, whole := t.Prefix(); !whole {
		l.fail(at, "a parameter cannot stand here; write ${NAME} for a variable, or {{name}} for the text {name}")
	}
	return t.String(), complete
}

func (l *loader) expandAll(at *yamltree.Node, texts map[string]string) map[string]string {
	expanded := map[string]string{}
	for name, text := range texts {
		l.checkBraces(at.At(name), text)
		expanded[name], _ = l.expand(at.At(name), text)
	}
	return expanded
}

var shellVariable = regexp.MustCompile(`\$([A-Z][A-Z0-9_]{2,})\b|\$\{(\w+):?[-?]`)

// checkBraces warns of a variable that is written as only a shell would read it.
func (l *loader) checkBraces(at *yamltree.Node, text string) {
	if m := shellVariable.FindStringSubmatch(text); m != nil {
		l.warn(at, "this is sent as it is written; for the variable, write ${%s%s}", m[1], m[2])
	}
}

// program returns a command's program. One with a slash is relative to the file, and any other is on PATH.
func (l *loader) program(in *yamltree.Node, spec processSpec) string {
	at := in.At("command").Item(0)
	if len(spec.Command) == 0 || spec.Command[0] == "" {
		l.fail(at, "command needs a program, as in [grep, -r]")
		return ""
	}
	t, complete := l.parse(at, spec.Command[0])
	program, whole := t.Prefix()
	if strings.ContainsAny(program, `/\`) {
		program = l.path(program)
	}
	switch _, err := exec.LookPath(program); {
	case !whole:
		l.fail(at, "the program cannot be a parameter")
	case err == nil || !complete:
	case strings.Contains(spec.Command[0], " ") && !filepath.IsAbs(spec.Command[0]):
		l.fail(at, "there is no program %q; no shell splits a command, so list its words, as in [grep, -r]", spec.Command[0])
	default:
		l.lack(at, "the program %q cannot be run: %v", spec.Command[0], withoutPath(errors.Unwrap(err)))
	}
	return program
}

func (l *loader) dir(in *yamltree.Node, spec processSpec) string {
	name, complete := l.expand(in.At("dir"), spec.Dir)
	if info, err := os.Stat(l.path(name)); complete && (err != nil || !info.IsDir()) {
		l.lack(in.At("dir"), "there is no folder %q", spec.Dir)
	}
	return l.path(name)
}
