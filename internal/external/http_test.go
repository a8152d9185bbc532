package external

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/reeve-go/reeve/internal/secret"
	"github.com/reeve-go/reeve/internal/template"
)

func values(pairs ...string) template.Values {
	v := template.Values{}
	for i := 0; i < len(pairs); i += 2 {
		v[pairs[i]], _ = json.Marshal(pairs[i+1])
	}
	return v
}

func serve(t *testing.T, h http.HandlerFunc) string {
	server := httptest.NewServer(h)
	t.Cleanup(server.Close)
	return server.URL
}

func echo(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	fmt.Fprintf(w, "%s %s %s|%s", r.Method, r.RequestURI, r.Header.Get("X-Note"), body)
}

type templates = map[string]template.Template

func TestValuesAreEscaped(t *testing.T) {
	url, parse := serve(t, echo), template.Parse
	v := values("v", `a/b?c=d&e#"@ é`)
	v["n"] = []byte("9007199254740993")
	const inPath, inQuery = "a%2Fb%3Fc=d&e%23%22@%20%C3%A9", "a%2Fb%3Fc%3Dd%26e%23%22%40+%C3%A9"
	for want, h := range map[string]HTTP{
		"GET /x/" + inPath + "?q=" + inQuery + "&r=" + inQuery + " |": {URL: parse(url + "/x/{v}?q={v}"), Query: templates{"r": parse("{v}"), "s": parse("{absent}")}},
		"POST / 9007199254740993|f=" + inQuery:                        {URL: parse(url), Form: templates{"f": parse("{v}")}, Headers: templates{"X-Note": parse("{n}")}},
		`PUT / |{"list":["is a/b?c=d\u0026e#\"@ é",true],"n":9007199254740993}` + "\n": {
			Method: "PUT", URL: parse(url), Body: map[string]any{"n": parse("{n}"), "list": []any{parse("is {v}"), true}, "no": parse("{absent}")},
		},
	} {
		if got, err := h.Run(t.Context(), v); got != want || err != nil {
			t.Errorf("got  %s, %v\nwant %s", got, err, want)
		}
	}
}

func TestAValueCannotLeaveItsPlace(t *testing.T) {
	url := serve(t, func(_ http.ResponseWriter, r *http.Request) { t.Error("a request was sent to", r.RequestURI) })
	for _, text := range []string{"", ".", "..", "../admin", `a\..\b`, "%2e%2E", "%252e%252e%252fx%", "..;", "/"} {
		if _, err := (HTTP{URL: template.Parse(url + "/orders/{v}")}).Run(t.Context(), values("v", text)); err == nil {
			t.Errorf("%q was taken", text)
		}
	}
	h := HTTP{URL: template.Parse(url), Headers: templates{"X-Note": template.Parse("{v}")}}
	if _, err := h.Run(t.Context(), values("v", "a\r\nX-Admin: 1")); err == nil {
		t.Error("a header took a line break")
	}
	for _, address := range []string{"{v}", "http://{v}/", "http://a.test{v}", "http://a.test:{v}/", "http://{v}@a.test/", "http:/{v}", "file:///{v}", "a.test/{v}"} {
		if (HTTP{URL: template.Parse(address)}).CheckURL() == nil {
			t.Errorf("%s was taken", address)
		}
	}
}

func TestResponses(t *testing.T) {
	t.Setenv("TOKEN", "tok-0123456789")
	elsewhere := serve(t, func(http.ResponseWriter, *http.Request) { t.Error("the redirect was followed") })
	url := serve(t, func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/away":
			http.Redirect(w, r, elsewhere, http.StatusFound)
		case "/moved":
			http.Redirect(w, r, "/latin", http.StatusFound)
		case "/loop":
			http.Redirect(w, r, "/loop", http.StatusFound)
		case "/latin":
			w.Header().Set("Content-Type", "text/plain; charset=iso-8859-1")
			fmt.Fprint(w, "caf\xe9")
		case "/refuse":
			http.Error(w, r.URL.RawQuery, http.StatusForbidden)
		case "/image":
			fmt.Fprint(w, "\x89PNG\r\n\x1a\n")
		case "/endless":
			for err := error(nil); err == nil; {
				_, err = w.Write(make([]byte, 1<<16))
			}
		}
	})
	for path, want := range map[string]string{
		"away": "another host", "moved": "café <nil>", "loop": "too often", "refuse": "key=${TOKEN}\n HTTP 403 Forbidden",
		"image": "[image/png", "endless": "longer than 16 MiB", "empty": "HTTP 200 OK <nil>",
	} {
		text, err := HTTP{URL: template.Parse(url + "/" + path + "?key=${TOKEN}"), Secrets: secret.New("TOKEN")}.Run(t.Context(), nil)
		if got := fmt.Sprint(text, " ", err); !strings.Contains(got, want) || strings.Contains(got, "tok-") {
			t.Errorf("%s gives %.200q, want %q", path, got, want)
		}
	}
}

func TestAPostIsNotResentOnABrokenConnection(t *testing.T) {
	var calls atomic.Int32
	h := HTTP{Method: "POST", Headers: templates{"Idempotency-Key": template.Parse("k")}}
	h.URL = template.Parse(serve(t, func(_ http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Idempotency-Key") != "k" {
			t.Error("the key is missing")
		}
		if calls.Add(1) == 2 {
			panic(http.ErrAbortHandler)
		}
	}))
	_, first := h.Run(t.Context(), nil)
	if _, second := h.Run(t.Context(), nil); first != nil || second == nil || calls.Load() != 2 {
		t.Errorf("%v, %v, after %d requests", first, second, calls.Load())
	}
}
