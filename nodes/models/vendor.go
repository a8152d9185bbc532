package models

import (
	"cmp"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"os"
	"strings"

	"github.com/tmc/langchaingo/llms"

	"github.com/reeve-go/reeve/internal/chat"
)

// vendor is a service: where it is, and which protocol it speaks.
type vendor struct {
	protocol
	name         string
	keyVariable  string // empty if it needs no key
	urlVariables []string
	defaultURL   string
	efforts      []string
}

// protocol is a vendor's wire format.
type protocol interface {
	path() string
	authorize(h http.Header, key string)
	// encoder returns langchaingo's client, which hands its request to c.
	encoder(c *capture) (llms.Model, error)
	// prepare puts the messages in the form that the encoder can take.
	prepare(messages []llms.MessageContent) []llms.MessageContent
	// amend adds to the encoded body what the encoder leaves out or gets wrong.
	amend(body object, req request)
	// decode adds a whole reply, or one event of a stream, to r.
	decode(r *reply, data []byte) *Error
}

func vendorNamed(name string) (vendor, bool) {
	switch name {
	case chat.OpenAI:
		return vendor{
			openAIProtocol{}, name, "OPENAI_API_KEY", []string{"OPENAI_BASE_URL", "OPENAI_API_BASE"},
			"https://api.openai.com/v1", []string{"none", "minimal", "low", "medium", "high", "xhigh"},
		}, true
	case chat.Anthropic:
		return vendor{
			anthropicProtocol{}, name, "ANTHROPIC_API_KEY", []string{"ANTHROPIC_BASE_URL"},
			"https://api.anthropic.com", []string{"low", "medium", "high", "xhigh", "max"},
		}, true
	case chat.Ollama: // langchaingo's own Ollama client has no tools.
		return vendor{
			openAIProtocol{}, name, "", []string{"OLLAMA_HOST"},
			"127.0.0.1", []string{"none", "low", "medium", "high"},
		}, true
	}
	return vendor{}, false
}

// endpoint returns where requests go. Its error leaves the URL out, which may hold a password.
func (v vendor) endpoint(base string) (*url.URL, error) {
	source := "the base URL"
	for _, variable := range v.urlVariables {
		if base == "" {
			base, source = os.Getenv(variable), variable
		}
	}
	base = cmp.Or(strings.TrimSpace(base), v.defaultURL)
	if v.name == chat.Ollama && !strings.Contains(base, "://") {
		base = ollamaURL(base)
	}
	u, err := url.Parse(base)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "" {
		return nil, fmt.Errorf("%s is not an http:// or https:// URL", source)
	}
	// An OpenAI base URL is taken as it is: compatible servers have other paths than /v1.
	if v.name != chat.OpenAI && !strings.HasSuffix(strings.TrimRight(u.Path, "/"), "/v1") {
		u = u.JoinPath("/v1")
	}
	return u.JoinPath("/", v.path()), nil
}

// ollamaURL completes OLLAMA_HOST's short forms: a host, a port, or both.
func ollamaURL(short string) string {
	address, path, _ := strings.Cut(short, "/")
	host, port, err := net.SplitHostPort(address)
	if err != nil {
		host, port = strings.Trim(address, "[]"), "11434"
	}
	return "http://" + net.JoinHostPort(cmp.Or(host, "127.0.0.1"), port) + "/" + path
}
