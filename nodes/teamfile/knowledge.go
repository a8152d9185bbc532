package teamfile

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/tmc/langchaingo/schema"

	"github.com/reeve-go/reeve/internal/knowledge"
	"github.com/reeve-go/reeve/internal/suggest"
	"github.com/reeve-go/reeve/internal/yamltree"
	"github.com/reeve-go/reeve/nodes"
)

func (l *loader) declareKnowledge() {
	for name, retriever := range l.opts.Knowledge {
		spec, _ := l.spec.Knowledge.Find(name)
		l.knowledge[name] = searchTool(name, spec.Description, retriever)
	}
	for _, entry := range l.spec.Knowledge {
		name, spec := entry.Name.Text, entry.Value
		if _, registered := l.knowledge[name]; registered {
			continue
		}
		l.knowledge[name] = standInTool("search_" + name)
		if spec.Path == "" {
			l.fail(spec.At("path"), "the knowledge %q needs a path, unless a Go program registers it", name)
			continue
		}
		index, err := knowledge.Open(l.path(spec.Path), cmp.Or(spec.Results, 5))
		if err != nil {
			l.fail(spec.At("path"), "%s: %v", spec.Path, withoutPath(err))
			continue
		}
		const shown = 10
		for _, notice := range index.Notices[:min(len(index.Notices), shown)] {
			l.warn(spec.At("path"), "%s", notice)
		}
		if more := len(index.Notices) - shown; more > 0 {
			l.warn(spec.At("path"), "%d more files are skipped or are not UTF-8", more)
		}
		l.knowledge[name] = searchTool(name, spec.Description, index)
	}
}

func searchTool(name, description string, retriever schema.Retriever) nodes.Tool {
	description = "Search " + name + " for passages, the best first. Cite the source of each one that you use. " + description
	return nodes.FromRetriever("search_"+name, strings.TrimSpace(description), retriever)
}

func (l *loader) useKnowledge(at *yamltree.Node, name string) []nodes.Tool {
	if tool, ok := l.knowledge[name]; ok {
		return []nodes.Tool{tool}
	}
	hint := suggest.Hint(name, slices.Collect(maps.Keys(l.knowledge)))
	l.fail(at, "there is no knowledge %q%s", name, cmp.Or(hint, "; give its path under knowledge, or register a retriever in Go"))
	return nil
}
