package pgtest

import (
	"os"
	"strings"
	"testing"
)

func TestDatabasesOfAGivenServerAreFreshAndDropped(t *testing.T) {
	var server *Server
	t.Run("with a server", func(t *testing.T) {
		server = Start(t)
		t.Setenv("REEVE_TEST_POSTGRES", server.url())
		var database string
		for range 2 {
			t.Run("a test", func(t *testing.T) {
				database = Database(t)
				must(t, execute(database, "CREATE TABLE once ()"))
			})
		}
		if err := execute(database, "SELECT 1"); err == nil || !strings.Contains(err.Error(), "does not exist") {
			t.Errorf("the database outlived its test: %v", err)
		}
	})
	if server == nil {
		t.Skip("PostgreSQL is not installed")
	}
	if _, err := os.Stat(server.dir); err == nil || execute(server.url(), "SELECT 1") == nil {
		t.Error("the server or its files outlived its test")
	}
}
