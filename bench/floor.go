package main

import (
	"context"
	"encoding/binary"
	"runtime"
	"sync"

	bolt "go.etcd.io/bbolt"
)

// boltFloor stores one record for each step, under one rising key, and does nothing else.
func boltFloor(work loop) measureFunc {
	return func(_ context.Context, t *trial) (err error) {
		db, err := openRawBolt(t.storePath(), work.Together)
		if err != nil {
			return err
		}
		defer closeInto(&err, db)
		record := make([]byte, max(200, work.MessageSize))
		put := func(b *bolt.Bucket) error {
			b.FillPercent = 1
			n, err := b.NextSequence()
			if err != nil {
				return err
			}
			return b.Put(binary.BigEndian.AppendUint64(nil, n), record)
		}
		err = t.time(work.totalSteps(), func() error {
			return forEach(work.totalSteps(), work.atOnce(), func(int) error { return db.write(put) })
		})
		if err != nil {
			return err
		}
		return db.View(func(tx *bolt.Tx) error {
			return expect("records", tx.Bucket(rawBucket).Stats().KeyN, work.totalSteps())
		})
	}
}

func goroutineFloor(work fanOut) measureFunc {
	return func(_ context.Context, t *trial) error {
		return work.measure(t, func() (sum int, _ error) {
			outputs := make([]int, work)
			var tasks sync.WaitGroup
			for i := range outputs {
				tasks.Go(func() { outputs[i] = double(i) })
			}
			tasks.Wait()
			for _, out := range outputs {
				sum += out
			}
			return sum, nil
		})
	}
}

var rawBucket = []byte("records")

// rawBolt is bbolt at its fastest with every write synced: a transaction for
// each write of a lone writer, or one committer with no timer for many.
type rawBolt struct {
	*bolt.DB
	queue chan rawWrite // nil for a lone writer
}

type rawWrite struct {
	put  func(*bolt.Bucket) error
	done chan error
}

func openRawBolt(path string, manyWriters bool) (*rawBolt, error) {
	// These are the options of Reeve's own store, so that none of them counts as the engine's gain.
	options := &bolt.Options{FreelistType: bolt.FreelistMapType, NoStatistics: true}
	if runtime.GOOS != "windows" {
		options.InitialMmapSize = 256 << 20
	}
	db, err := bolt.Open(path, 0o600, options)
	if err != nil {
		return nil, err
	}
	err = db.Update(func(tx *bolt.Tx) error {
		_, err := tx.CreateBucket(rawBucket)
		return err
	})
	if err != nil {
		closeInto(&err, db)
		return nil, err
	}
	raw := &rawBolt{DB: db}
	if manyWriters {
		raw.queue = make(chan rawWrite, 1024)
		go raw.commitGroups()
	}
	return raw, nil
}

func (db *rawBolt) write(put func(*bolt.Bucket) error) error {
	if db.queue == nil {
		return db.commit([]rawWrite{{put: put}})
	}
	done := make(chan error, 1)
	db.queue <- rawWrite{put, done}
	return <-done
}

func (db *rawBolt) commitGroups() {
	for first := range db.queue {
		group := []rawWrite{first}
		runtime.Gosched() // lets the writers that the last commit woke join this one
		for len(db.queue) > 0 {
			group = append(group, <-db.queue)
		}
		err := db.commit(group)
		for _, w := range group {
			w.done <- err
		}
	}
}

func (db *rawBolt) commit(group []rawWrite) error {
	return db.Update(func(tx *bolt.Tx) error {
		bucket := tx.Bucket(rawBucket)
		for _, w := range group {
			if err := w.put(bucket); err != nil {
				return err
			}
		}
		return nil
	})
}

func (db *rawBolt) Close() error {
	if db.queue != nil {
		close(db.queue)
	}
	return db.DB.Close()
}
