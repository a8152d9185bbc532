package teamfile

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/reeve-go/reeve/internal/suggest"
	"github.com/reeve-go/reeve/internal/yamltree"
	"github.com/reeve-go/reeve/nodes"
	"github.com/reeve-go/reeve/nodes/mcp"
)

const toolTimeout = time.Minute

// toolSource is what a name stands for: one tool, or the tools of an MCP server.
type toolSource struct {
	tools []nodes.Tool
	// server is set until its tools are known.
	server *mcp.Server
}

func (l *loader) declareTools() {
	for _, tool := range l.opts.Tools {
		l.tools[tool.Name] = toolSource{tools: []nodes.Tool{tool}}
	}
	for _, entry := range l.spec.Tools {
		name, spec := entry.Name.Text, entry.Value
		_, registered := l.tools[name]
		serverName, _, dotted := strings.Cut(name, ".")
		server, _ := l.spec.Tools.Find(serverName)
		kinds := slices.DeleteFunc([]string{"command", "http", "mcp"}, func(key string) bool { return spec.Get(key) == nil })
		source := toolSource{tools: []nodes.Tool{standInTool(name)}}
		switch {
		case dotted && server.MCP != nil, registered && len(kinds) == 0:
			l.refuse(spec.Node, "a tool from Go or an MCP server", "parameters", "command", "http", "mcp", "dir", "env", "stdin")
			continue
		case registered:
			continue
		case len(kinds) == 0:
			l.fail(entry.Name, "the tool %q needs one of command, http and mcp, unless a Go program registers it", name)
		case len(kinds) > 1:
			l.fail(entry.Name, "the tool %q has both %s and %s; keep one", name, kinds[0], kinds[1])
		case spec.MCP != nil:
			source = toolSource{server: l.server(spec)}
		default:
			source.tools[0] = l.declaredTool(name, spec)
			l.apply(new(source.tools[0]), spec.Node, spec.toolSettings) // To check them even if no agent uses it.
		}
		l.tools[name] = source
	}
}

func standInTool(name string) nodes.Tool {
	return nodes.Tool{Name: name, Func: func(context.Context, json.RawMessage) (string, error) { return "", errOffline }}
}

// useTools resolves "tool", "server" or "server.tool".
func (l *loader) useTools(ctx context.Context, use toolUseSpec) []nodes.Tool {
	name, one, dotted := strings.Cut(use.Name, ".")
	declared, _ := l.spec.Tools.Find(name)
	if _, ok := l.tools[name]; !ok || dotted && declared.MCP == nil {
		hint := suggest.Hint(use.Name, slices.Collect(maps.Keys(l.tools)))
		l.fail(use.At("name"), "there is no tool %q%s", use.Name, cmp.Or(hint, "; declare it under tools, or register it in Go"))
		return nil
	}
	l.connect(ctx, name, declared)
	tools := slices.Clone(l.tools[name].tools)
	switch {
	case l.tools[name].server != nil:
		tools = []nodes.Tool{standInTool(cmp.Or(one, name))}
	case dotted:
		tools = l.pick(use.At("name"), name, one)
	}
	for i := range tools {
		t := &tools[i]
		own, _ := l.spec.Tools.Find(name + "." + t.Name)
		if declared.MCP == nil {
			t.Description = cmp.Or(strings.TrimSpace(declared.Description), t.Description)
		}
		t.Description = cmp.Or(strings.TrimSpace(own.Description), t.Description)
		l.apply(t, declared.Node, declared.toolSettings)
		l.apply(t, own.Node, own.toolSettings)
		l.apply(t, use.Node, use.toolSettings)
	}
	return tools
}

// apply adds settings to a tool. It never takes an approval away.
func (l *loader) apply(t *nodes.Tool, at *yamltree.Node, s toolSettings) {
	t.Approve, t.AtMostOnce = t.Approve || s.Approve, t.AtMostOnce || s.AtMostOnce
	t.MaxOutput, t.Timeout = cmp.Or(s.MaxOutput, t.MaxOutput), cmp.Or(s.Timeout, t.Timeout)
	if s.ApproveWhen == "" {
		return
	}
	alone := *t
	alone.ApproveWhen = s.ApproveWhen
	for _, p := range toolProblems(alone) {
		if strings.HasSuffix(p.Field, "ApproveWhen") {
			l.fail(at.At("approve_when"), "approve_when: %s", p.Message)
			return
		}
	}
	if t.ApproveWhen != "" {
		s.ApproveWhen = "(" + t.ApproveWhen + "\n) || (" + s.ApproveWhen + "\n)" // Either may end in a comment.
	}
	t.ApproveWhen = s.ApproveWhen
}

func toolProblems(t nodes.Tool) []nodes.Problem {
	return problemsOf(nodes.Agent{Model: standIn{}, Tools: []nodes.Tool{t}}.Validate())
}

// hideSecrets covers every tool, as a document or a Go function may hold a secret too.
func (l *loader) hideSecrets(t nodes.Tool) nodes.Tool {
	if call, secrets := t.Func, l.secrets; call != nil {
		t.Func = func(ctx context.Context, arguments json.RawMessage) (string, error) {
			output, err := call(ctx, arguments)
			return secrets.Hide(output), secrets.HideError(err)
		}
	}
	return t
}
