package postgres

import (
	"context"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

// Watch implements [checkpoint.Store] with LISTEN and NOTIFY. From its first call
// until Close, the store keeps one connection beside the pool's. Each time that
// connection is made anew every watcher is called, for what it may have missed.
func (s *Store) Watch(id string, notify func()) (stop func()) {
	stop = s.watchers.Add(id, notify)
	s.listening.Do(func() { s.spawn(s.keepListening) })
	return stop
}

func (s *Store) keepListening() {
	for failures := 0; s.life.Err() == nil; failures++ {
		if s.listen() {
			failures = 0
		}
		pause(s.life, failures)
	}
}

// listen relays news until its connection fails, and reports whether it got that far.
func (s *Store) listen() (connected bool) {
	var conn *pgx.Conn
	err := s.attempt(s.life, func(ctx context.Context) error {
		pooled, err := s.pool.Acquire(ctx)
		if err != nil {
			return err
		}
		conn = pooled.Hijack()
		_, err = conn.Exec(ctx, s.sql.expand(`LISTEN {channel}`))
		return err
	})
	if conn != nil {
		defer func() { _ = s.attempt(context.Background(), conn.Close) }()
	}
	if err != nil {
		return false
	}
	s.watchers.All()
	for err == nil {
		err = s.attempt(s.life, func(ctx context.Context) error {
			news, err := conn.WaitForNotification(ctx)
			s.relay(news)
			return err
		})
		if pgconn.Timeout(err) { // a dead connection is as quiet as an idle one
			err = s.attempt(s.life, conn.Ping)
		}
	}
	return true
}

func (s *Store) relay(news *pgconn.Notification) {
	if news == nil {
		return
	}
	if id, ok := strings.CutPrefix(news.Payload, postedNews); ok {
		s.watchers.Posted(id)
	} else {
		s.watchers.Due()
	}
}
