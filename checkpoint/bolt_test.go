package checkpoint_test

import (
	"path/filepath"
	"testing"

	"github.com/reeve-go/reeve/checkpoint"
	"github.com/reeve-go/reeve/checkpoint/storetest"
)

func TestBoltKeepsTheContract(t *testing.T) {
	var path string
	storetest.Run(t, storetest.Config{
		Open: func(t *testing.T) checkpoint.Store {
			path = filepath.Join(t.TempDir(), "runs.db")
			s, err := checkpoint.Open(path)
			if err != nil {
				t.Fatal(err)
			}
			return s
		},
		Reopen: func(t *testing.T, s checkpoint.Store) checkpoint.Store {
			s.(*checkpoint.Bolt).Close()
			s, err := checkpoint.Open(path)
			if err != nil {
				t.Fatal(err)
			}
			return s
		},
	})
}
