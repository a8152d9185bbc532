package checkpoint_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/reeve-go/reeve/checkpoint"
)

func ExampleOpen() {
	dir, err := os.MkdirTemp("", "reeve")
	if err != nil {
		log.Fatal(err)
	}
	if err := listPaused(context.Background(), filepath.Join(dir, "runs.db")); err != nil {
		log.Fatal(err)
	}
	if err := os.RemoveAll(dir); err != nil {
		log.Fatal(err)
	}
	// Output: ticket-7 of support is paused at step 3
}

func listPaused(ctx context.Context, path string) (err error) {
	store, err := checkpoint.Open(path)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, store.Close()) }()

	// A graph compiled with this store makes such calls for you.
	if _, err = store.Create(ctx, "ticket-7", "support", checkpoint.Batch{
		Records: [][]byte{[]byte("any bytes")},
		Head:    checkpoint.Head{Status: "paused", Step: 3},
		Release: true,
	}); err != nil {
		return err
	}

	runs, err := store.List(ctx, checkpoint.Query{Status: "paused"})
	for _, run := range runs {
		fmt.Println(run.ID, "of", run.Graph, "is", run.Status, "at step", run.Step)
	}
	return err
}
