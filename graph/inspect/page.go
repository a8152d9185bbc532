package inspect

import (
	"cmp"
	"embed"
	"net/http"
	"path"
	"strings"

	"github.com/reeve-go/reeve/internal/api"
)

//go:embed page
var page embed.FS

//go:embed openapi.yaml
var openAPI []byte

func getOpenAPI(req *request) error {
	return write(req.w, http.StatusOK, plainText, openAPI)
}

func servePage(w http.ResponseWriter, r *http.Request) {
	if r.Method != http.MethodGet && r.Method != http.MethodHead {
		w.Header().Set("Allow", http.MethodGet)
		writeError(w, api.Refuse(api.ErrMethod, "the API is under /api"))
		return
	}
	name := cmp.Or(strings.TrimPrefix(r.URL.Path, "/"), "index.html")
	data, err := page.ReadFile("page/" + name)
	if err != nil {
		writeError(w, api.Refuse(api.ErrNoEndpoint, "the page has no file %q", name))
		return
	}
	_ = write(w, http.StatusOK, mediaType(name), data)
}

// mediaType does not ask package mime, whose answers depend on the machine: a
// browser refuses a module that comes with the wrong type.
func mediaType(name string) string {
	switch path.Ext(name) {
	case ".html":
		return "text/html; charset=utf-8"
	case ".css":
		return "text/css; charset=utf-8"
	case ".js":
		return "text/javascript; charset=utf-8"
	case ".svg":
		return "image/svg+xml"
	}
	return plainText
}
