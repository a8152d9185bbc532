package teamfile

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/reeve-go/reeve/internal/secret"
	"github.com/reeve-go/reeve/internal/yamltree"
)

// Error holds every problem in a file, from top to bottom.
type Error struct{ Problems []Problem }

// Error has a line for each problem.
func (e *Error) Error() string {
	lines := make([]string, len(e.Problems))
	for i, p := range e.Problems {
		lines[i] = p.String()
	}
	return strings.Join(lines, "\n")
}

// Problem is one mistake. Lines and columns count from 1.
type Problem struct {
	File    string `json:"file"`
	Line    int    `json:"line"`
	Column  int    `json:"column"`
	Message string `json:"message"`
}

// String returns "file:line:column: message".
func (p Problem) String() string {
	return fmt.Sprintf("%s:%d:%d: %s", p.File, p.Line, p.Column, p.Message)
}

// locate puts problems in order, each once, and fit to print on one line.
func locate(path string, found []yamltree.Problem, secrets *secret.Set) []Problem {
	var problems []Problem
	seen := map[yamltree.Problem]bool{}
	for _, p := range found {
		if !seen[p] {
			seen[p] = true
			words := strings.FieldsFunc(secrets.Hide(p.Message), unicode.IsControl)
			problems = append(problems, Problem{path, p.Line, p.Column, strings.Join(words, " ")})
		}
	}
	slices.SortStableFunc(problems, func(a, b Problem) int { return cmp.Or(a.Line-b.Line, a.Column-b.Column) })
	return problems
}
