package teamfile

import (
	"context"

	"github.com/reeve-go/reeve/internal/yamltree"
	"github.com/reeve-go/reeve/nodes"
)

type toolSource struct{}

func (l *loader) variables() []string                              { return nil }
func (l *loader) declareTools()                                    {}
func (l *loader) declareKnowledge()                                {}
func (l *loader) expand(_ *yamltree.Node, s string) (string, bool) { return s, true }
func (l *loader) hideSecrets(t nodes.Tool) nodes.Tool              { return t }
func (l *loader) useTools(_ context.Context, use toolUseSpec) []nodes.Tool {
	for _, t := range l.opts.Tools {
		if t.Name == use.Name {
			return []nodes.Tool{t}
		}
	}
	l.fail(use.Node, "there is no tool %q", use.Name)
	return nil
}
func (l *loader) useKnowledge(at *yamltree.Node, name string) []nodes.Tool {
	if r := l.opts.Knowledge[name]; r != nil {
		return []nodes.Tool{nodes.FromRetriever("search_"+name, "Search "+name+".", r)}
	}
	l.fail(at, "there is no knowledge %q", name)
	return nil
}
