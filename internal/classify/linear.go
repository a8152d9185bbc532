package classify

import "math/rand/v2"

const (
	// slack is 1/(2C) for the customary C = 1.
	slack = 0.5
	// A round visits every example once, then those that still pull on the
	// weights a few more times. Further rounds hardly change a score.
	rounds, revisits = 2, 4
)

type example struct {
	x     vector
	class int
}

// linear holds each class's weight for each feature.
type linear [][]float32

func train(examples []example, classes, features int) linear {
	model := make(linear, classes)
	for class := range model {
		model[class] = trainClass(examples, class, features)
	}
	return model
}

// trainClass fits a support vector machine with squared hinge loss, by dual
// coordinate descent. The class's own examples should score 1 or more, and the
// rest 0 or less. There is no bias term, so unfamiliar text also scores 0.
func trainClass(examples []example, class, features int) []float32 {
	weights := make([]float32, features)
	pulls := make([]float32, len(examples)) // the dual variables
	// fit gives example i its best pull, all others held still.
	fit := func(i int) {
		var sign, goal float32 = -1, 0
		if examples[i].class == class {
			sign, goal = 1, 1
		}
		x := examples[i].x
		step := max((goal-sign*x.dot(weights)-slack*pulls[i])/(1+slack), -pulls[i])
		if step != 0 {
			pulls[i] += step
			x.addTo(weights, sign*step)
		}
	}
	random := rand.New(rand.NewPCG(0, 0)) // fixed: the same examples give the same model
	for range rounds {
		order := random.Perm(len(examples))
		for _, i := range order {
			fit(i)
		}
		for range revisits {
			for _, i := range order {
				if pulls[i] > 0 {
					fit(i)
				}
			}
		}
	}
	return weights
}

// best returns the class that scores highest, and its lead over both the next
// class and "none of them", which scores 0.
func (m linear) best(x vector) (class int, lead float32) {
	var first, second float32
	for c, weights := range m {
		if score := x.dot(weights); score > first {
			class, first, second = c, score, first
		} else {
			second = max(second, score)
		}
	}
	return class, first - second
}
