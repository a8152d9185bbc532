// Package knowledge searches a file or folder of text by relevance, in memory
// and with no model: passages are ranked by BM25.
package knowledge

import (
	"cmp"
	"context"
	"maps"
	"math"
	"path"
	"slices"
	"strings"

	"github.com/tmc/langchaingo/schema"
)

// Index is a langchaingo retriever. It is safe for concurrent use.
type Index struct {
	// Notices says which files were skipped, or read in a guessed encoding.
	Notices []string

	results  int
	passages []passage
	lengths  []int
	total    int
	postings map[string][]posting
}

type posting struct{ passage, count int32 }

func (x *Index) add(file, text string) {
	name := terms(strings.TrimSuffix(file, path.Ext(file)))
	for _, p := range split(file, text) {
		all := slices.Concat(terms(p.text), terms(p.heading), name)
		id := int32(len(x.passages))
		for _, term := range all {
			if list := x.postings[term]; len(list) > 0 && list[len(list)-1].passage == id {
				list[len(list)-1].count++
			} else {
				x.postings[term] = append(list, posting{id, 1})
			}
		}
		x.passages, x.lengths, x.total = append(x.passages, p), append(x.lengths, len(all)), x.total+len(all)
	}
}

// GetRelevantDocuments returns the best passages that share a term with the
// query. Each has its file, lines and heading under "source" in its metadata.
func (x *Index) GetRelevantDocuments(_ context.Context, query string) ([]schema.Document, error) {
	const k1, b = 1.2, 0.75 // The customary values.
	n := float64(len(x.passages))
	scores := map[int32]float64{}
	// Sorted, so that the sums, and with them the order of ties, are always the same.
	for _, term := range slices.Compact(slices.Sorted(slices.Values(terms(query)))) {
		list := x.postings[term]
		rarity := math.Log(1 + (n-float64(len(list))+0.5)/(float64(len(list))+0.5))
		for _, p := range list {
			count, length := float64(p.count), float64(x.lengths[p.passage])*n/float64(x.total)
			scores[p.passage] += rarity * count * (k1 + 1) / (count + k1*(1-b+b*length))
		}
	}
	best := slices.SortedFunc(maps.Keys(scores), func(i, j int32) int { return cmp.Or(cmp.Compare(scores[j], scores[i]), cmp.Compare(i, j)) })
	var documents []schema.Document
	for _, id := range best[:min(len(best), x.results)] {
		p := x.passages[id]
		documents = append(documents, schema.Document{PageContent: p.text, Score: float32(scores[id]), Metadata: map[string]any{"source": p.source()}})
	}
	return documents, nil
}
