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

func ExampleRun() {
	// Declare this as a Test function in your store's package.
	testStore := func(t *testing.T) {
		t.Parallel()
		storetest.Run(t, storetest.Config{
			Open: func(*testing.T) checkpoint.Store { return checkpoint.NewMemory() },
		})
	}
	_ = testStore
}
