package teamfile

import (
	"bytes"
	"flag"
	"os"
	"testing"

	"github.com/reeve-go/reeve/internal/yamltree"
)

var update = flag.Bool("update", false, "rewrite team.schema.json and the expected errors")

func TestSchemaIsTheLoaders(t *testing.T) {
	want, err := yamltree.Schema[fileSpec]("Reeve team file")
	if err != nil {
		t.Fatal(err)
	}
	if *update {
		if err := os.WriteFile("team.schema.json", want, 0o644); err != nil {
			t.Fatal(err)
		}
	} else if !bytes.Equal(bytes.ReplaceAll(Schema(), []byte("\r"), nil), want) {
		t.Error("team.schema.json is stale; run go test ./nodes/teamfile -update")
	}
}
