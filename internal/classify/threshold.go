package classify

import (
	"cmp"
	"runtime"
	"slices"
	"sync"
)

const (
	folds = 5
	// odds is what the threshold aims for, nine to one: that a text just over it
	// is classed rightly, and that a text of no class falls under it.
	odds = 9
	// minThreshold guards a handful of examples, whose trials are too few to
	// show how far chance likeness goes. With three to ten examples a class, it
	// keeps out about nine in ten unrelated requests.
	minThreshold = 0.15
	// halfway lies between the scores of unfamiliar text and of an example.
	halfway = 0.5
)

// trial is what a model made of an example that it had not learnt.
type trial struct {
	lead  float32
	right bool
}

// chooseThreshold returns the lead that a text must pass. It holds out a fifth
// of the examples at a time, to see where mistakes begin, and a fifth of the
// classes at a time, whose examples then stand in for text of no class.
func chooseThreshold(examples []example, classes, features int) float32 {
	var known, strangers [folds][]trial
	var wg sync.WaitGroup
	slots := make(chan struct{}, runtime.GOMAXPROCS(0)) // each holds a whole model
	start := func(trials *[]trial, held func(i int) bool) {
		slots <- struct{}{}
		wg.Go(func() {
			*trials = holdOut(examples, classes, features, held)
			<-slots
		})
	}
	for fold := range folds {
		start(&known[fold], func(i int) bool { return i%folds == fold })
		start(&strangers[fold], func(i int) bool { return examples[i].class%folds == fold })
	}
	wg.Wait()
	return max(minThreshold, aboveMistakes(ranked(known)), aboveStrangers(ranked(strangers)))
}

// holdOut tries the held examples on a model of the others.
func holdOut(examples []example, classes, features int, held func(i int) bool) []trial {
	var learnt, tried []example
	for i, e := range examples {
		if held(i) {
			tried = append(tried, e)
		} else {
			learnt = append(learnt, e)
		}
	}
	if len(tried) == 0 || len(learnt) == 0 {
		return nil
	}
	model := train(learnt, classes, features)
	trials := make([]trial, len(tried))
	for i, e := range tried {
		class, lead := model.best(e.x)
		trials[i] = trial{lead, class == e.class}
	}
	return trials
}

// ranked returns the trials of all folds, the greatest lead first.
func ranked(byFold [folds][]trial) []trial {
	trials := slices.Concat(byFold[:]...)
	slices.SortStableFunc(trials, func(a, b trial) int { return cmp.Compare(b.lead, a.lead) })
	return trials
}

// aboveMistakes finds the cut that gains most, if one mistake undoes as many
// right decisions as the odds say.
func aboveMistakes(trials []trial) float32 {
	var gain, most, kept int
	for i, t := range trials {
		if t.right {
			gain++
		} else {
			gain -= odds
		}
		if gain >= most {
			most, kept = gain, i+1
		}
	}
	if kept == len(trials) {
		return 0
	}
	return trials[kept].lead
}

// aboveStrangers finds the cut that strangers fall under at those odds. It stops
// halfway: with few classes, a model that lacks one has too little to tell its
// own examples from, and finds everything familiar.
func aboveStrangers(trials []trial) float32 {
	if len(trials) == 0 { // a lone class
		return halfway
	}
	return min(trials[len(trials)/(odds+1)].lead, halfway)
}
