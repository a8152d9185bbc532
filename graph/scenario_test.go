package graph_test

import (
	"path/filepath"
	"testing"

	"go.uber.org/goleak"

	"github.com/reeve-go/reeve/checkpoint"
	"github.com/reeve-go/reeve/internal/scenario"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func TestBehavesAsLangGraphWasRecorded(t *testing.T) {
	for _, s := range scenario.Read(t, "../testdata/scenarios") {
		t.Run(s.Name, func(t *testing.T) {
			t.Parallel()
			path := filepath.Join(t.TempDir(), "runs.db")
			s.Play(t, func() (checkpoint.Store, func()) {
				store, err := checkpoint.Open(path)
				if err != nil {
					t.Fatal(err)
				}
				return store, func() {
					if err := store.Close(); err != nil {
						t.Error(err)
					}
				}
			})
		})
	}
}
