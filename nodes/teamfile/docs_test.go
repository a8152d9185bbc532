package teamfile_test

import (
	"os"
	"regexp"
	"testing"

	"github.com/reeve-go/reeve/internal/assert"
	"github.com/reeve-go/reeve/nodes/teamfile"
)

func TestTheFilesInTheDocsLoad(t *testing.T) {
	blocks := regexp.MustCompile("(?s)```yaml(.*?)```")
	for _, page := range []string{"teamfiles.md", "mcp.md"} {
		found := blocks.FindAllSubmatch(assert.Must(os.ReadFile("../../docs/"+page)), -1)
		if len(found) == 0 {
			t.Errorf("%s shows no file", page)
		}
		for _, block := range found {
			path := write(t, string(block[1]))
			beside(t, path, "faqs", "Text.")
			if _, err := teamfile.Check(path, teamfile.Options{}); err != nil {
				t.Errorf("%s: %v", page, err)
			}
		}
	}
}
