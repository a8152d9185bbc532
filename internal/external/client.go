package external

import (
	"errors"
	"net/http"
	"net/url"
	"strings"
)

// Client returns a client that follows redirects only within the scheme, host
// and port of the request. A nil transport is the default one.
func Client(transport http.RoundTripper) *http.Client {
	return &http.Client{Transport: transport, CheckRedirect: func(next *http.Request, via []*http.Request) error {
		switch first := via[0].URL; {
		case next.URL.Scheme != first.Scheme || !strings.EqualFold(next.URL.Host, first.Host):
			return errors.New("the server redirects to another host, which is not followed")
		case len(via) > 5:
			return errors.New("the server redirects too often")
		}
		return nil
	}}
}

// ParseURL takes an address for HTTP. Its error does not repeat the address, which may hold a secret.
func ParseURL(address string) (*url.URL, error) {
	u, err := url.Parse(address)
	if err != nil || u.Hostname() == "" || u.Scheme != "http" && u.Scheme != "https" {
		return nil, errors.New("the URL must be valid, and start with http:// or https:// and a host")
	}
	return u, nil
}
