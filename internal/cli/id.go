package cli

import (
	"cmp"
	"crypto/rand"
	"strings"

	"github.com/reeve-go/reeve/checkpoint"
)

// idFlag is the ID that a user picks for a run.
type idFlag string

func (f *idFlag) String() string { return string(*f) }

func (f *idFlag) Type() string { return "ID" }

func (f *idFlag) Set(id string) error {
	*f = idFlag(id)
	return checkpoint.CheckID(id)
}

func (f *idFlag) orRandom() string {
	return cmp.Or(f.String(), "run-"+strings.ToLower(rand.Text()[:10]))
}
