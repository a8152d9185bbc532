package cli

import (
	"cmp"
	"errors"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/reeve-go/reeve/internal/terminal"
)

const (
	defaultDB      = "reeve.db"
	dbVariable     = "REEVE_DB"
	serverVariable = "REEVE_SERVER"
	tokenVariable  = "REEVE_TOKEN"
)

// place says where the runs are: in a store, or behind a server.
type place struct {
	db, server string
	flags      *pflag.FlagSet
}

func (p *place) addFlags(flags *pflag.FlagSet) {
	p.flags = flags
	flags.StringVar(&p.db, "db", defaultDB, "the `store`: a file, or a postgres:// URL ($"+dbVariable+")")
	flags.StringVar(&p.server, "server", "", "work through the server at this `URL` instead ($"+serverVariable+", $"+tokenVariable+")")
}

func (p *place) given(flag string) bool { return p.flags.Changed(flag) }

// settle fills in what the flags left to the environment. Its errors do not
// repeat a value, which may hold a password.
func (p *place) settle() error {
	if p.given("db") && p.given("server") {
		return errors.New("give --db or --server, not both")
	}
	if !p.given("db") {
		p.db = cmp.Or(os.Getenv(dbVariable), defaultDB)
		if !p.given("server") {
			p.server = os.Getenv(serverVariable)
		}
	}
	switch {
	case p.db == "":
		return errors.New("--db is empty")
	case p.given("server") && p.server == "":
		return errors.New("--server is empty")
	case !p.isPostgres() && likeDatabase.MatchString(p.db):
		return errors.New("--db takes a file, or a URL such as postgres://user@host:5432/database")
	}
	return nil
}

// likeDatabase matches a mistyped URL or a connection string, which must not become a file's name.
var likeDatabase = regexp.MustCompile(`(?i)://|^postgres(ql)?:|\b(password|dbname)\s*=`)

func (p *place) isPostgres() bool {
	return strings.HasPrefix(p.db, "postgres://") || strings.HasPrefix(p.db, "postgresql://")
}

// storeName is the store as it may be shown.
func (p *place) storeName() string {
	if p.isPostgres() {
		return withoutSecrets(p.db)
	}
	return p.db
}

// command returns a reeve command line about a run in this place, quoted for the shell.
func (p *place) command(name, id string, flags ...string) string {
	switch {
	case p.given("server"):
		flags = append(slices.Clip(flags), "--server", withoutSecrets(p.server))
	case p.given("db"):
		flags = append(slices.Clip(flags), "--db", p.storeName())
	}
	if strings.HasPrefix(id, "-") {
		return terminal.Command(slices.Concat([]string{"reeve", name}, flags, []string{"--", id})...)
	}
	return terminal.Command(slices.Concat([]string{"reeve", name, id}, flags)...)
}

// missingSecret tells how to supply what [place.command] leaves out, if it leaves out anything.
func (p *place) missingSecret() string {
	switch {
	case p.given("server") && strings.Contains(p.server, "#"):
		return "The token is left out here: put it in " + tokenVariable + ".\n"
	case p.given("db") && p.isPostgres() && hideSecrets(p.db) != p.db:
		return "The password is left out here: put it in PGPASSWORD.\n"
	}
	return ""
}

// withoutSecrets returns a URL without its password and token.
func withoutSecrets(address string) string {
	address, _, _ = strings.Cut(address, "#")
	u, err := url.Parse(address)
	if err != nil || u.Opaque != "" {
		return hideSecrets(address)
	}
	if u.User != nil {
		u.User = url.User(u.User.Username())
	}
	query := u.Query()
	query.Del("password")
	query.Del("sslpassword")
	u.RawQuery = query.Encode()
	return u.String()
}

var (
	passwordInURL = regexp.MustCompile(`(://[^:/\s]*:)\S*@`)
	secretSetting = regexp.MustCompile(`(?i)(password=|#token=)[^\s&"]+`)
)

// hideSecrets is for errors, which may repeat a URL that was put in the wrong place.
func hideSecrets(text string) string {
	return secretSetting.ReplaceAllString(passwordInURL.ReplaceAllString(text, "${1}xxxxx@"), "${1}xxxxx")
}
