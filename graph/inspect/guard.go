package inspect

import (
	"crypto/sha256"
	"crypto/subtle"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"github.com/reeve-go/reeve/internal/api"
)

// contentPolicy lets the page run its own files and nothing else. Trusted Types
// with no policy make the browser refuse any text that would be parsed as HTML.
const contentPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'"

func harden(header http.Header) {
	header.Set("Content-Security-Policy", contentPolicy)
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("Referrer-Policy", "same-origin")
	header.Set("Cross-Origin-Resource-Policy", "same-origin")
	header.Set("Cache-Control", "no-store")
}

// checkCaller holds for the page and the API alike. The Host check stops a web
// site that points its own name at this machine.
func (h *Handler) checkCaller(r *http.Request) error {
	if host := hostname(r.Host); !h.knownHost(r, host) {
		return api.Refuse(api.ErrForbidden, "the host name %q is not one that this server was given; list it among the allowed hosts", host)
	}
	if origin := r.Header.Get("Origin"); origin != "" && !h.ownOrigin(r, origin) {
		return api.Refuse(api.ErrForbidden, "the request comes from another origin, %q", origin)
	}
	peer, err := netip.ParseAddrPort(r.RemoteAddr)
	if err == nil && !peer.Addr().IsLoopback() && h.cfg.Token == "" && h.cfg.Authorize == nil {
		return api.Refuse(api.ErrForbidden, "the request comes from another machine, which requires Config.Token or Config.Authorize")
	}
	return nil
}

func (h *Handler) knownHost(r *http.Request, host string) bool {
	listening, _ := r.Context().Value(listenHostKey{}).(string)
	local, _ := r.Context().Value(http.LocalAddrContextKey).(net.Addr)
	return isLoopback(host) || h.listedHost(host) ||
		(listening != "" && strings.EqualFold(host, listening)) ||
		(local != nil && host == hostname(local.String()))
}

func (h *Handler) listedHost(host string) bool {
	return slices.ContainsFunc(h.cfg.Hosts, func(listed string) bool { return strings.EqualFold(hostname(listed), host) })
}

// ownOrigin also accepts the browser's word for a listed host, because a proxy
// may have replaced the Host header.
func (h *Handler) ownOrigin(r *http.Request, origin string) bool {
	u, err := url.Parse(origin)
	if err != nil || u.Host == "" {
		return false
	}
	return strings.EqualFold(u.Host, r.Host) ||
		(r.Header.Get("Sec-Fetch-Site") == "same-origin" && h.listedHost(u.Hostname()))
}

// checkAPICaller is not applied to the page, which holds no data and may be
// opened by a link on any site.
func (h *Handler) checkAPICaller(r *http.Request) error {
	if site := r.Header.Get("Sec-Fetch-Site"); site != "" && site != "same-origin" && site != "none" {
		return api.Refuse(api.ErrForbidden, "the request comes from another origin")
	}
	if h.cfg.Token == "" {
		return nil
	}
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	got, want := sha256.Sum256([]byte(token)), sha256.Sum256([]byte(h.cfg.Token))
	if !strings.EqualFold(scheme, "Bearer") || subtle.ConstantTimeCompare(got[:], want[:]) != 1 {
		return api.Refuse(api.ErrUnauthorized, `send it as "Authorization: Bearer TOKEN"`)
	}
	return nil
}

func hostname(hostport string) string {
	if host, _, err := net.SplitHostPort(hostport); err == nil {
		return host
	}
	return strings.Trim(hostport, "[]")
}

func isLoopback(host string) bool {
	return strings.EqualFold(host, "localhost") || net.ParseIP(host).IsLoopback()
}
