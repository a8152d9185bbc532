package postgres_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/reeve-go/reeve/checkpoint"
	"github.com/reeve-go/reeve/checkpoint/postgres"
	"github.com/reeve-go/reeve/internal/assert"
	"github.com/reeve-go/reeve/internal/pgtest"
)

// proxy stands between a store and its database, and loses replies.
type proxy struct {
	url string
	// onCommit, once set, is called when a statement has committed, whose reply
	// is then lost with its connection.
	onCommit atomic.Pointer[func()]
	silent   atomic.Bool
}

func newProxy(t *testing.T, database string) *proxy {
	t.Helper()
	u, err := url.Parse(database)
	assert.NoError(t, err)
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	assert.NoError(t, err)
	target, query := u.Host, u.Query()
	query.Set("sslmode", "disable")
	u.Host, u.RawQuery = listener.Addr().String(), query.Encode()
	p := &proxy{url: u.String()}
	var wg sync.WaitGroup
	t.Cleanup(func() {
		assert.NoError(t, listener.Close())
		wg.Wait()
	})
	wg.Go(func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			server, err := new(net.Dialer).DialContext(t.Context(), "tcp", target)
			hangUp := func() {
				if _ = client.Close(); err == nil {
					_ = server.Close()
				}
			}
			if context.AfterFunc(t.Context(), hangUp); err == nil {
				wg.Go(func() { _, _ = io.Copy(server, client); hangUp() })
				wg.Go(func() { p.reply(client, server); hangUp() })
			}
		}
	})
	return p
}

func (p *proxy) reply(client, server net.Conn) {
	const bindComplete, readyAndIdle = "2\x00\x00\x00\x04", "Z\x00\x00\x00\x05I"
	for buf := make([]byte, 1<<16); ; {
		n, err := server.Read(buf)
		if err != nil {
			return
		}
		if bytes.Contains(buf[:n], []byte(bindComplete)) && bytes.HasSuffix(buf[:n], []byte(readyAndIdle)) {
			if fn := p.onCommit.Swap(nil); fn != nil {
				(*fn)()
				return
			}
		}
		if !p.silent.Load() {
			_, _ = client.Write(buf[:n])
		}
	}
}

func TestALostReplyNeverDoublesAWrite(t *testing.T) {
	t.Parallel()
	ctx, database := t.Context(), pgtest.Database(t)
	p := newProxy(t, database)
	s, other := open(t, p.url, postgres.Lease(time.Hour)), open(t, database)
	var lease checkpoint.Lease
	next := int64(1)
	// meanwhile is another worker, which takes every message and writes a record.
	meanwhile := func() {
		lease, info, err := other.Acquire(ctx, "run")
		if err == nil {
			b := batch(info.Next)
			b.Ack, b.Release = info.Posted, true
			_, err = other.Append(ctx, lease, b)
		}
		if err != nil {
			t.Error(err)
		}
	}
	appendOne := func(release bool) func() error {
		return func() error {
			b := batch(next)
			b.Release = release
			_, err := s.Append(ctx, lease, b)
			return err
		}
	}
	acquire := func() (err error) { lease, _, err = s.Acquire(ctx, "run"); return err }
	for _, step := range []struct {
		name         string
		call         func() error
		between      func()
		next, posted int64
	}{
		{"Create", func() (err error) { lease, err = s.Create(ctx, "run", "g", batch(0)); return err }, func() {}, 1, 0},
		{"Append", appendOne(false), func() {}, 2, 0},
		{"Append that releases", appendOne(true), meanwhile, 4, 0},
		{"Post of any number", func() error { return s.Post(ctx, "run", checkpoint.Any, nil) }, meanwhile, 5, 1},
		{"Post of the next number", func() error { return s.Post(ctx, "run", 1, nil) }, meanwhile, 6, 2},
		{"Acquire", acquire, func() {}, 6, 2},
		{"Renew", func() error { _, err := s.Renew(ctx, lease); return err }, func() {}, 6, 2},
		{"Trim", func() error { return s.Trim(ctx, lease, checkpoint.Record{Seq: 2}) }, func() {}, 6, 2},
		{"Release", func() error { return s.Release(ctx, lease) }, meanwhile, 7, 2},
		{"Acquire again", acquire, func() {}, 7, 2},
		{"Delete", func() error { return s.Delete(ctx, lease) }, func() {}, 0, 0},
	} {
		p.onCommit.Store(&step.between)
		if err := step.call(); err != nil || p.onCommit.Load() != nil {
			t.Fatalf("%s: got error %v; its reply was lost: %v", step.name, err, p.onCommit.Load() == nil)
		}
		info, _ := other.Info(ctx, "run") // zero once the run is deleted
		if next = info.Next; info.Next != step.next || info.Posted != step.posted {
			t.Fatalf("%s left %d records and %d messages, want %d and %d", step.name, info.Next, info.Posted, step.next, step.posted)
		}
	}
}

func TestASilentDatabaseIsGivenUpOn(t *testing.T) {
	t.Parallel()
	database := pgtest.Database(t)
	lease, p := create(t, open(t, database), "run"), newProxy(t, database)
	s, err := postgres.Open(t.Context(), p.url, postgres.RetryFor(3*time.Second))
	for i := 0; err != nil && i < 20; i++ { // a busy machine may need more than a second to connect
		s, err = postgres.Open(t.Context(), p.url, postgres.RetryFor(3*time.Second))
	}
	assert.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, s.Close()) })
	p.silent.Store(true)
	_, err = s.Append(context.WithoutCancel(t.Context()), lease, batch(1))
	if err == nil || !strings.Contains(err.Error(), "gave up") || errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v, want the store's own refusal", err)
	}
	ctx, cancel := context.WithTimeout(t.Context(), 10*time.Millisecond)
	defer cancel()
	_, err = s.Append(ctx, lease, batch(1))
	wantError(t, err, context.DeadlineExceeded)
}

func TestRunsRideOutARestart(t *testing.T) {
	t.Parallel()
	const runs = 16
	ctx, server := t.Context(), pgtest.Start(t)
	s := open(t, server.Database(t), postgres.RetryFor(2*time.Minute))
	heard := make(chan struct{}, 100)
	defer s.Watch("watched", func() { heard <- struct{}{} })()
	create(t, s, "watched")
	<-heard

	var group errgroup.Group
	var restarted atomic.Bool
	var underWay sync.WaitGroup
	for i := range runs {
		lease := create(t, s, fmt.Sprint(i))
		underWay.Add(1)
		group.Go(func() error {
			started := sync.OnceFunc(underWay.Done)
			defer started()
			for seq, last := int64(1), false; !last; seq++ {
				last = restarted.Load()
				if err := s.Post(ctx, lease.ID, checkpoint.Any, nil); err != nil {
					return err
				}
				if posted, err := s.Append(ctx, lease, batch(seq)); err != nil || posted != seq {
					return errors.Join(err, fmt.Errorf("%d messages after %d posts", posted, seq))
				}
				started()
			}
			return nil
		})
	}
	underWay.Wait()
	server.Restart(t)
	restarted.Store(true)
	assert.NoError(t, group.Wait())
	for i := range runs {
		records, err := s.Read(ctx, fmt.Sprint(i), 0, 1000)
		assert.NoError(t, err)
		for seq, r := range records {
			if string(r.Data) != fmt.Sprint(seq) {
				t.Fatalf("record %d of run %d is %q", seq, i, r.Data)
			}
		}
	}
	<-heard // the watcher is listening again
	assert.NoError(t, s.Post(ctx, "watched", 0, nil))
	<-heard
}
