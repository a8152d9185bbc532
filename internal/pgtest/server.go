package pgtest

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"syscall"
	"testing"
	"time"

	"github.com/reeve-go/reeve/internal/testenv"
)

// Server is a PostgreSQL on a loopback port, with its data in a temporary
// directory. It syncs its commits, as in production.
type Server struct {
	bin, dir       string
	port, password string
	process        *syscall.SysProcAttr
	exited         chan struct{} // nil while the server is stopped
}

// Start starts a server for this test alone, and removes it when the test ends.
func Start(t testing.TB) *Server {
	t.Helper()
	s, err := newServer(testenv.Postgres(t))
	must(t, err)
	t.Cleanup(func() { must(t, s.remove()) })
	return s
}

// Database returns the URL of a new, empty database.
func (s *Server) Database(t testing.TB) string {
	t.Helper()
	_, databaseURL := createDatabase(t, s.url())
	return databaseURL
}

// Stop halts the server as a crash would, without a word to its clients.
func (s *Server) Stop(t testing.TB) {
	t.Helper()
	must(t, s.stop())
}

// Restart stops the server if it is running, starts it on the same port, and
// returns once it has recovered.
func (s *Server) Restart(t testing.TB) {
	t.Helper()
	s.Stop(t)
	must(t, s.start())
}

func newServer(bin string) (_ *Server, err error) {
	s := &Server{bin: bin, password: rand.Text()}
	if s.dir, err = os.MkdirTemp("", "reeve-pg-"); err != nil {
		return nil, err
	}
	if err = s.initialize(); err == nil {
		for range 3 { // another process may take the port first
			if s.port, err = testenv.FreePort(); err == nil {
				err = s.start()
			}
			if err == nil {
				return s, nil
			}
		}
	}
	return nil, errors.Join(err, s.remove())
}

func (s *Server) initialize() (err error) {
	passwordFile := filepath.Join(s.dir, "password")
	if err := os.WriteFile(passwordFile, []byte(s.password), 0o600); err != nil {
		return err
	}
	if s.process, err = serverProcess(s.dir, passwordFile); err != nil {
		return err
	}
	return s.run("initdb", "-D", "data", "-U", "reeve", "--pwfile", passwordFile, "-A", "scram-sha-256",
		"-E", "UTF8", "--locale", "C", "--no-sync")
}

func (s *Server) url() string {
	return fmt.Sprintf("postgres://reeve:%s@127.0.0.1:%s/postgres?sslmode=disable", s.password, s.port)
}

func (s *Server) command(program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(context.Background(), filepath.Join(s.bin, program), args...)
	cmd.Dir, cmd.SysProcAttr = s.dir, s.process
	return cmd
}

func (s *Server) run(program string, args ...string) error {
	if out, err := s.command(program, args...).CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", program, err, out)
	}
	return nil
}

func (s *Server) start() error {
	logPath := filepath.Join(s.dir, "log")
	log, err := os.Create(logPath)
	if err != nil {
		return err
	}
	cmd := s.command("postgres", "-D", "data", "-h", "127.0.0.1", "-p", s.port,
		"-c", "unix_socket_directories=", "-c", "max_connections=200")
	cmd.Stdout, cmd.Stderr = log, log
	exited := make(chan struct{})
	go func() {
		runtime.LockOSThread() // the server is signalled when the thread that started it ends
		defer close(exited)
		_, _ = fmt.Fprintln(log, "exit:", cmd.Run())
		_ = log.Close()
	}()
	s.exited = exited
	for deadline := time.Now().Add(patience); time.Now().Before(deadline); {
		select {
		case <-exited:
			s.exited = nil
			out, _ := os.ReadFile(logPath) // only to explain the failure
			return fmt.Errorf("the server did not start:\n%s", out)
		case <-time.After(20 * time.Millisecond):
		}
		if err = execute(s.url(), "SELECT 1"); err == nil {
			return nil
		}
	}
	return errors.Join(err, s.stop())
}

func (s *Server) stop() error {
	if s.exited == nil {
		return nil
	}
	if err := s.run("pg_ctl", "stop", "-D", "data", "-m", "immediate", "--no-wait"); err != nil {
		return err
	}
	<-s.exited
	s.exited = nil
	return nil
}

func (s *Server) remove() error { return errors.Join(s.stop(), os.RemoveAll(s.dir)) }
