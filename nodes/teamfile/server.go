package teamfile

import (
	"context"
	"slices"
	"strings"

	"github.com/reeve-go/reeve/internal/external"
	"github.com/reeve-go/reeve/internal/suggest"
	"github.com/reeve-go/reeve/internal/yamltree"
	"github.com/reeve-go/reeve/nodes"
	"github.com/reeve-go/reeve/nodes/mcp"
)

func (l *loader) server(tool toolSpec) *mcp.Server {
	l.refuse(tool.Node, "an MCP server, outside its mcp key,", "parameters", "dir", "env", "stdin")
	spec := tool.MCP
	s := &mcp.Server{Secrets: l.variables(), Timeout: max(tool.Timeout, toolTimeout)}
	switch {
	case (spec.Get("command") != nil) == (spec.URL != ""):
		l.fail(spec.Node, "mcp needs either a command or a url")
	case spec.URL != "":
		l.refuse(spec.Node, "a server with a url", "dir", "env")
		address, complete := l.expand(spec.At("url"), spec.URL)
		if _, err := external.ParseURL(address); complete && err != nil {
			l.fail(spec.At("url"), "%v", err)
		}
		s.URL, s.Headers = address, l.expandAll(spec.At("headers"), spec.Headers)
	default:
		l.refuse(spec.Node, "a server with a command", "headers")
		s.Command = []string{l.program(spec.Node, spec.processSpec)}
		for i := 1; i < len(spec.Command); i++ {
			arg, _ := l.expand(spec.At("command").Item(i), spec.Command[i])
			s.Command = append(s.Command, arg)
		}
		s.Dir, s.Env = l.dir(spec.Node, spec.processSpec), l.expandAll(spec.At("env"), spec.Env)
	}
	return s
}

// connect learns a server's tools at their first use. No program starts for a file already known to be wrong.
func (l *loader) connect(ctx context.Context, name string, spec toolSpec) {
	server := l.tools[name].server
	if server == nil || l.offline || len(l.problems) > 0 {
		return
	}
	client, err := mcp.Connect(ctx, *server)
	if err != nil {
		l.fail(spec.MCP.Node, "%v", err)
		return
	}
	l.file.servers = append(l.file.servers, client)
	l.tools[name] = toolSource{tools: client.Tools()}
	// A misspelt name must not leave the real tool without its approval.
	for _, entry := range l.spec.Tools {
		if one, ok := strings.CutPrefix(entry.Name.Text, name+"."); ok {
			l.pick(entry.Name, name, one)
		}
	}
}

// pick returns one tool of a connected server.
func (l *loader) pick(at *yamltree.Node, server, name string) []nodes.Tool {
	tools := l.tools[server].tools
	var names []string
	for _, t := range tools {
		names = append(names, t.Name)
	}
	if i := slices.Index(names, name); i >= 0 {
		return []nodes.Tool{tools[i]}
	}
	hint := suggest.Hint(name, names)
	if hint == "" {
		hint = "; it has " + strings.Join(names, ", ")
	}
	l.fail(at, "the server %s has no tool %q%s", server, name, hint)
	return nil
}
