package postgres_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"time"

	"github.com/reeve-go/reeve/checkpoint"
	"github.com/reeve-go/reeve/checkpoint/postgres"
)

func ExampleOpen() {
	ctx := context.Background()
	store, err := postgres.Open(ctx, os.Getenv("DATABASE_URL"),
		postgres.Schema("workflows"), postgres.Lease(5*time.Second))
	if err != nil {
		log.Fatal(err)
	}
	paused, err := store.List(ctx, checkpoint.Query{Status: "paused"})
	if err != nil {
		log.Fatal(err)
	}
	for _, run := range paused {
		fmt.Println(run.ID, "has waited since", run.Updated)
	}
	if err := store.Close(); err != nil {
		log.Fatal(err)
	}
}
