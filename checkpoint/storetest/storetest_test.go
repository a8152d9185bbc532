package storetest_test

import (
	"testing"

	"github.com/reeve-go/reeve/checkpoint"
	"github.com/reeve-go/reeve/checkpoint/storetest"
)

func TestMemory(t *testing.T) {
	storetest.Run(t, storetest.Config{
		Open: func(*testing.T) checkpoint.Store { return checkpoint.NewMemory() },
	})
}
