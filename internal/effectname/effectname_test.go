package effectname_test

import (
	"testing"

	"github.com/reeve-go/reeve/internal/effectname"
)

func TestNamesStayAsStoredAndReadBack(t *testing.T) {
	data, calls := []byte("{}"), effectname.ToolCalls{}
	for _, c := range []struct {
		made, stored string
		read         func(string) (string, bool)
		subject      string
	}{
		{effectname.ForModel("billing", data), "model billing 68e9e86b6926cc2b37df96b5e61bb8ca", effectname.Model, "billing"},
		{effectname.ForRouter(data), "model router 44136fa355b3678a1146ad16f7e8649e", effectname.Model, "router"},
		{calls.Next("billing", "refund", data), "tool refund c9fee5745ebe621469cbfee8a09daf8e 1", effectname.Tool, "refund"},
		{calls.Next("billing", "refund", data), "tool refund c9fee5745ebe621469cbfee8a09daf8e 2", effectname.Tool, "refund"},
		{effectname.ForTry("work 0.1", 2), "work 0.1, try 2", effectname.Try, "work 0.1"},
	} {
		if c.made != c.stored {
			t.Errorf("made %q, but stored runs hold %q", c.made, c.stored)
		}
		if subject, ok := c.read(c.made); !ok || subject != c.subject {
			t.Errorf("%q reads as %q, %v; want %q", c.made, subject, ok, c.subject)
		}
	}
}
