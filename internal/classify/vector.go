package classify

import "math"

// vector is a text as weighted grams. Only grams that some example has are listed.
type vector []term

type term struct {
	feature int32
	weight  float32
}

// vocabulary numbers the examples' grams, and weighs each by how rare it is.
type vocabulary struct {
	terms map[gram]term
	// unseen is the weight of a gram that no example has.
	unseen float32
}

func newVocabulary(texts [][]gram) vocabulary {
	terms := map[gram]term{}
	var counts []int
	for _, text := range texts {
		for _, g := range text {
			t, ok := terms[g]
			if !ok {
				t.feature = int32(len(counts))
				terms[g] = t
				counts = append(counts, 0)
			}
			counts[t.feature]++
		}
	}
	// Smoothed inverse document frequency.
	rarity := func(count int) float32 {
		return float32(1 + math.Log(float64(1+len(texts))/float64(1+count)))
	}
	for g, t := range terms {
		terms[g] = term{t.feature, rarity(counts[t.feature])}
	}
	return vocabulary{terms, rarity(0)}
}

// vector scales a text to length one. Unseen grams count towards the length, so
// the less of a text is familiar, the lower all its scores are.
func (v vocabulary) vector(text []gram) vector {
	x := make(vector, 0, len(text))
	var squares float32
	for _, g := range text {
		t, ok := v.terms[g]
		if ok {
			x = append(x, t)
		} else {
			t.weight = v.unseen
		}
		squares += t.weight * t.weight
	}
	length := float32(math.Sqrt(float64(squares)))
	for i := range x {
		x[i].weight /= length
	}
	return x
}

func (x vector) dot(weights []float32) float32 {
	var sum float32
	for _, t := range x {
		sum += t.weight * weights[t.feature]
	}
	return sum
}

func (x vector) addTo(weights []float32, times float32) {
	for _, t := range x {
		weights[t.feature] += times * t.weight
	}
}
