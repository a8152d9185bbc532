// Package classify sorts short texts into classes that it learns from examples,
// and says when it is unsure.
//
// A text is a TF-IDF vector of its words, word pairs and runs of characters.
// Each class has a linear support vector machine. The best class wins if its
// lead passes a threshold, which is set by cross-validation on the examples.
package classify

import "strings"

// Classifier is safe for concurrent use.
type Classifier struct {
	vocabulary vocabulary
	model      linear
	threshold  float32
	// known holds the class of each example, by its words.
	known map[string]int
}

// disputed is the class of a text that is an example of several.
const disputed = -1

// Verdict is what a [Classifier] makes of a text.
type Verdict struct {
	// Class is the likeliest class. It means little unless Sure.
	Class int
	Sure  bool
	// Exact says that the text is an example, but for case and punctuation.
	Exact bool
	// Lead is how far Class is ahead, from 0 to about 1. Unless the text is
	// Exact, it must pass Threshold.
	Lead, Threshold float32
}

// HasWords reports whether there is anything in text to learn from.
func HasWords(text string) bool { return len(words(text)) > 0 }

// Learn returns a classifier for which texts[c] are the examples of class c. It
// skips those without words. The same examples always give the same classifier.
func Learn(texts [][]string) *Classifier {
	c := &Classifier{known: map[string]int{}}
	var examples []example
	var all [][]gram
	for class := range texts {
		// A repeat would be held out and learnt at once, and flatter the trials.
		seen := map[string]bool{"": true}
		for _, text := range texts[class] {
			words := words(text)
			key := strings.Join(words, " ")
			if seen[key] {
				continue
			}
			seen[key] = true
			if _, taken := c.known[key]; taken {
				c.known[key] = disputed
			} else {
				c.known[key] = class
			}
			examples = append(examples, example{class: class})
			all = append(all, grams(words))
		}
	}
	c.vocabulary = newVocabulary(all)
	for i := range examples {
		examples[i].x = c.vocabulary.vector(all[i])
	}
	features := len(c.vocabulary.terms)
	c.model = train(examples, len(texts), features)
	c.threshold = chooseThreshold(examples, len(texts), features)
	return c
}

// Classify judges text by its first 4 KiB.
func (c *Classifier) Classify(text string) Verdict {
	words := words(text)
	v := Verdict{Threshold: c.threshold}
	switch class, ok := c.known[strings.Join(words, " ")]; {
	case !ok:
		v.Class, v.Lead = c.model.best(c.vocabulary.vector(grams(words)))
		v.Sure = v.Lead > v.Threshold
	case class != disputed:
		v.Class, v.Lead, v.Sure, v.Exact = class, 1, true, true
	}
	return v
}
