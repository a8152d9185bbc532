package models_test

import (
	"fmt"
	"log"
	"time"

	"github.com/reeve-go/reeve/nodes/models"
)

func ExampleOpen() {
	model, err := models.Open("ollama:gpt-oss:20b, high",
		models.BaseURL("http://127.0.0.1:11434"),
		models.Timeout(2*time.Minute))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(model.Provider(), model.Name())
	// Output: ollama gpt-oss:20b
}

func ExampleCheck() {
	fmt.Println(models.Check("o3, high"))
	fmt.Println(models.Check("gpt-4.1, high"))
	// Output:
	// <nil>
	// models: "gpt-4.1, high": gpt-4.1 takes no reasoning effort; leave it out, or pick a model that does, such as o3
}
