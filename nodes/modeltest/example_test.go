package modeltest_test

import (
	"context"
	"fmt"
	"strings"

	"github.com/reeve-go/reeve/nodes/modeltest"
)

func ExampleNew() {
	model := modeltest.New(
		modeltest.Text("It ships today.").WithUsage(40, 5),
		modeltest.Call("find_order", map[string]int{"id": 1042}),
	)
	fmt.Println(model.Call(context.Background(), "Where is order 1042?"))
	fmt.Println(model.Requests()[0].Last().Text)
	// Output:
	// It ships today. <nil>
	// Where is order 1042?
}

func ExampleFunc() {
	model := modeltest.Func(func(_ context.Context, req modeltest.Request) modeltest.Reply {
		if strings.Contains(req.Last().Text, "refund") {
			return modeltest.Text("billing")
		}
		return modeltest.Text("orders")
	})
	fmt.Println(model.Call(context.Background(), "I want a refund"))
	// Output: billing <nil>
}
