package teamfile

import (
	"context"
	"encoding/json"
	"net/http"
	"regexp"
	"strings"

	"github.com/reeve-go/reeve/internal/external"
	"github.com/reeve-go/reeve/internal/template"
	"github.com/reeve-go/reeve/nodes"
)

// declaredTool makes a tool of a command or an HTTP call.
func (l *loader) declaredTool(name string, spec toolSpec) nodes.Tool {
	p := &parameters{loader: l, declared: spec.Parameters, used: map[string]bool{}}
	var run func(context.Context, template.Values) (string, error)
	if spec.HTTP != nil {
		l.refuse(spec.Node, "an HTTP tool", "dir", "env", "stdin")
		run = p.http(*spec.HTTP).Run
	} else {
		run = p.command(spec).Run
	}
	p.checkUse(spec)
	fixed, offline := p.fixed, l.offline
	return nodes.Tool{
		Name: name, Schema: p.schema(), Timeout: toolTimeout,
		Func: func(ctx context.Context, arguments json.RawMessage) (string, error) {
			if offline {
				return "", errOffline
			}
			values := template.Values{}
			if err := json.Unmarshal(arguments, &values); err != nil {
				return "", err
			}
			for _, name := range fixed {
				value, err := nodes.NewValue[json.RawMessage](strings.TrimPrefix(name, valuePrefix)).Get(ctx)
				if err != nil {
					return "", err
				}
				values[name] = value
			}
			return run(ctx, values)
		},
	}
}

func (p *parameters) command(spec toolSpec) external.Command {
	c := external.Command{
		Args:  []template.Template{{{Text: p.program(spec.Node, spec.processSpec)}}},
		Stdin: p.template(spec.At("stdin"), spec.Stdin),
		Dir:   p.dir(spec.Node, spec.processSpec), Env: p.expandAll(spec.At("env"), spec.Env),
		Listed: map[string]bool{}, Secrets: p.secrets,
	}
	for _, entry := range p.declared {
		c.Listed[entry.Name.Text] = entry.Value.Enum != nil
	}
	for i := 1; i < len(spec.Command); i++ {
		at := spec.At("command").Item(i)
		c.Args = append(c.Args, p.template(at, spec.Command[i]))
		if err := c.Check(i); err != nil {
			p.fail(at, "%v", err)
		}
		// Without its value, the flag would take the next argument instead.
		if flag := spec.Command[i-1]; strings.HasPrefix(flag, "-") && flag != "--" && !strings.Contains(flag, "=") &&
			c.Args[i].String() != "" && c.Args[i][0].Parameter != "" && p.isOptional(c.Args[i]) {
			p.fail(at, "if this is left out, %s would lose its value; write --flag={name} as one argument, or put -- before a value that belongs to no flag", flag)
		}
	}
	return c
}

var headerName = regexp.MustCompile(`^[\w.-]+$`)

func (p *parameters) http(spec httpSpec) external.HTTP {
	h := external.HTTP{
		Method: spec.Method, URL: p.template(spec.At("url"), spec.URL), Secrets: p.secrets,
		Query: p.templates(spec.At("query"), spec.Query), Headers: p.templates(spec.At("headers"), spec.Headers), Form: p.templates(spec.At("form"), spec.Form),
	}
	if spec.Body != nil {
		h.Body = p.tree(spec.Body)
		p.refuse(spec.Node, "a call with a body", "form")
	}
	if spec.Method == http.MethodGet || spec.Method == http.MethodHead {
		p.refuse(spec.Node, spec.Method, "body", "form")
	}
	if _, complete := p.parse(spec.At("url"), spec.URL); complete {
		if err := h.CheckURL(); err != nil {
			p.fail(spec.At("url"), "%v", err)
		}
	}
	if p.isOptional(h.URL) {
		p.fail(spec.At("url"), "an optional parameter cannot be part of the url; put it under query")
	}
	for name, value := range h.Headers {
		if _, whole := value.Prefix(); !whole && strings.HasSuffix(strings.ToLower(name), "host") {
			p.fail(spec.At("headers").At(name), "the host must be fixed, so %s cannot hold a parameter", name)
		}
		if !headerName.MatchString(name) {
			p.fail(spec.At("headers").At(name), "%q cannot be the name of a header", name)
		}
	}
	return h
}
