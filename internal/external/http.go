package external

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"mime"
	"net/http"
	"net/url"
	"regexp"
	"strings"

	"golang.org/x/text/encoding/htmlindex"

	"github.com/reeve-go/reeve/graph"
	"github.com/reeve-go/reeve/internal/secret"
	"github.com/reeve-go/reeve/internal/template"
)

// HTTP is a call as a tool.
type HTTP struct {
	Method               string
	URL                  template.Template
	Query, Headers, Form map[string]template.Template
	// Body is a tree for encoding/json, with a [template.Template] for each string.
	Body    any
	Secrets *secret.Set
}

var fixedHost = regexp.MustCompile(`^[^/?#]*//[^/?#]+[/?]`)

// CheckURL reports why the address is unusable, or could be led to another host.
func (h HTTP) CheckURL() error {
	prefix, whole := h.URL.Prefix()
	if !whole && !fixedHost.MatchString(prefix) {
		return errors.New("the host must be fixed: a parameter may only come after https://host/")
	}
	_, err := ParseURL(h.URL.String())
	return err
}

// Run returns the response's text. A status other than 2xx is an error as well.
func (h HTTP) Run(ctx context.Context, values template.Values) (string, error) {
	request, err := h.request(ctx, values)
	if err != nil {
		return "", h.Secrets.HideError(err)
	}
	response, err := Client(nil).Do(request)
	if urlErr, ok := errors.AsType[*url.Error](err); ok {
		return "", h.Secrets.HideError(urlErr.Err) // Without the address.
	}
	defer response.Body.Close()
	text, err := h.read(response)
	status := strings.TrimSpace(fmt.Sprintf("HTTP %d %s", response.StatusCode, http.StatusText(response.StatusCode)))
	if response.StatusCode/100 != 2 {
		err = errors.Join(errors.New(status), err)
	} else if text == "" && err == nil {
		text = status
	}
	return text, h.Secrets.HideError(err)
}

func (h HTTP) request(ctx context.Context, values template.Values) (*http.Request, error) {
	address, err := h.address(values)
	if err != nil {
		return nil, err
	}
	var body bytes.Buffer
	method, mediaType := http.MethodGet, ""
	if len(h.Form) > 0 {
		method, mediaType = http.MethodPost, "application/x-www-form-urlencoded"
		body.WriteString(fillAll(h.Form, values).Encode())
	} else if h.Body != nil {
		method, mediaType = http.MethodPost, "application/json"
		tree, _ := fillTree(h.Body, values)
		if err := json.NewEncoder(&body).Encode(tree); err != nil {
			return nil, err
		}
	}
	request, err := http.NewRequestWithContext(ctx, cmp.Or(h.Method, method), address, &body)
	if err != nil {
		return nil, err
	}
	if mediaType != "" {
		request.Header.Set("Content-Type", mediaType)
	}
	for name, value := range fillAll(h.Headers, values) {
		request.Header.Set(name, value[0]) // The transport refuses a line break.
	}
	request.Host = cmp.Or(request.Header.Get("Host"), request.Host)
	key := cmp.Or(request.Header.Get("Idempotency-Key"), graph.IdempotencyKey(ctx))
	if key != "" && request.Method != http.MethodGet && request.Method != http.MethodHead {
		// Under its canonical name net/http would resend the request by itself
		// on a broken connection, though the server may well ignore the key.
		request.Header.Del("Idempotency-Key")
		request.Header[strings.ToLower("Idempotency-Key")] = []string{key}
	}
	return request, nil
}

func (h HTTP) address(values template.Values) (string, error) {
	var address string
	for _, p := range h.URL {
		switch value, given := values.Text(p.Parameter); {
		case p.Parameter == "":
			address += p.Text
		case !given:
			return "", fmt.Errorf("%s is needed for the address", p.Parameter)
		case strings.Contains(address, "?"):
			address += url.QueryEscape(value)
		case climbs(value):
			return "", fmt.Errorf(`%s is part of a path, so it cannot be empty, or be or hold the step "." or ".."`, p.Parameter)
		default:
			address += url.PathEscape(value)
		}
	}
	u, err := ParseURL(address)
	if err != nil {
		return "", err
	}
	u.RawQuery = strings.Trim(u.RawQuery+"&"+fillAll(h.Query, values).Encode(), "&")
	return u.String(), nil
}

var (
	dotSegment = regexp.MustCompile(`^[\s/\\]*$|(^|[/\\])\s*\.+\s*($|[/\\;?#\x00])`)
	escape     = regexp.MustCompile(`%[[:xdigit:]]{2}`)
)

// climbs reports whether a value could lead out of its place in a path, even at
// a server that decodes it more than once.
func climbs(value string) bool {
	for range 8 {
		decoded := escape.ReplaceAllStringFunc(value, func(e string) string {
			c, _ := url.PathUnescape(e) // The pattern matches valid escapes only.
			return c
		})
		if dotSegment.MatchString(value) || decoded == value {
			return dotSegment.MatchString(value)
		}
		value = decoded
	}
	return true
}

// fillAll leaves out what uses a parameter that is not given.
func fillAll(templates map[string]template.Template, values template.Values) url.Values {
	filled := url.Values{}
	for name, t := range templates {
		if text, given := t.Fill(values); given {
			filled.Set(name, text)
		}
	}
	return filled
}

func fillTree(tree any, values template.Values) (filled any, given bool) {
	switch tree := tree.(type) {
	case template.Template:
		if filled, given = tree.Fill(values); given && len(tree) == 1 && tree[0].Parameter != "" {
			return values[tree[0].Parameter], true
		}
		return filled, given
	case map[string]any:
		object := map[string]any{}
		for key, item := range tree {
			if item, given := fillTree(item, values); given {
				object[key] = item
			}
		}
		return object, true
	case []any:
		list := []any{}
		for _, item := range tree {
			if item, given := fillTree(item, values); given {
				list = append(list, item)
			}
		}
		return list, true
	}
	return tree, true
}

func (h HTTP) read(response *http.Response) (string, error) {
	mediaType, parameters, _ := mime.ParseMediaType(response.Header.Get("Content-Type")) // Without one it is taken for UTF-8.
	if kind, _, _ := strings.Cut(mediaType, "/"); kind == "image" && mediaType != "image/svg+xml" ||
		kind == "audio" || kind == "video" || mediaType == "application/pdf" || mediaType == "application/zip" {
		return fmt.Sprintf("[%s, which is not text]", mediaType), nil
	}
	var body io.Reader = response.Body
	if charset, err := htmlindex.Get(parameters["charset"]); err == nil {
		body = charset.NewDecoder().Reader(body)
	}
	text := h.Secrets.Buffer(maxCapture)
	const limit = 16 * maxCapture
	n, err := io.Copy(text, io.LimitReader(body, limit+1))
	if n > limit {
		err = fmt.Errorf("the response is longer than %d MiB", limit>>20)
	}
	if err != nil {
		return "", err // What was read may end in the middle of a secret.
	}
	return text.String(), nil
}
