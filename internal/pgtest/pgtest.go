// Package pgtest gives tests a real PostgreSQL.
//
// Most tests call [Database], in a package whose TestMain calls [Main]. A test
// that stops or restarts the server takes one of its own from [Start].
package pgtest

import (
	"context"
	"crypto/rand"
	"fmt"
	"net/url"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/reeve-go/reeve/internal/testenv"
)

const patience = time.Minute

// shared is the server of one test binary, started when first needed.
var shared struct {
	sync.Mutex
	inMain bool
	server *Server
}

// Main runs a package's tests, stops the server that they shared, and returns
// the exit code: os.Exit(pgtest.Main(m)).
func Main(m interface{ Run() int }) int {
	shared.inMain = true
	code := m.Run()
	if shared.server != nil {
		if err := shared.server.remove(); err != nil {
			fmt.Fprintln(os.Stderr, "pgtest:", err)
			return 1
		}
	}
	return code
}

// Database returns the URL of a new, empty database. It lies on the server whose
// URL is in REEVE_TEST_POSTGRES, or else on one started from the installed
// binaries: for the whole package under [Main], and otherwise for this test.
func Database(t testing.TB) string {
	t.Helper()
	if admin := os.Getenv("REEVE_TEST_POSTGRES"); admin != "" {
		name, databaseURL := createDatabase(t, admin)
		t.Cleanup(func() { must(t, execute(admin, "DROP DATABASE "+name+" WITH (FORCE)")) })
		return databaseURL
	}
	if !shared.inMain {
		return Start(t).Database(t)
	}
	shared.Lock()
	defer shared.Unlock()
	if shared.server == nil {
		server, err := newServer(testenv.Postgres(t))
		must(t, err)
		shared.server = server
	}
	return shared.server.Database(t)
}

func createDatabase(t testing.TB, admin string) (name, databaseURL string) {
	t.Helper()
	u, err := url.Parse(admin)
	if err != nil || u.Scheme == "" {
		t.Fatal("pgtest: REEVE_TEST_POSTGRES must be a postgres:// URL")
	}
	name = "reeve_test_" + strings.ToLower(rand.Text())
	must(t, execute(admin, "CREATE DATABASE "+name))
	u.Path = "/" + name
	return name, u.String()
}

func execute(databaseURL, sql string) error {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	conn, err := pgx.Connect(ctx, databaseURL)
	if err != nil {
		return err
	}
	defer func() { _ = conn.Close(ctx) }()
	_, err = conn.Exec(ctx, sql)
	return err
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal("pgtest:", err)
	}
}
