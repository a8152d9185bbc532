package boltfile

import (
	"errors"
	"fmt"
	"os"
	"runtime/debug"
	"sync/atomic"

	bolt "go.etcd.io/bbolt"
)

// DamageError says what is wrong with a file's bytes.
type DamageError string

func (e DamageError) Error() string { return string(e) }

// Damagef formats a [DamageError].
func Damagef(format string, args ...any) error { return DamageError(fmt.Sprintf(format, args...)) }

// IsDamage reports whether err wraps a [DamageError].
func IsDamage(err error) bool { return errors.As(err, new(DamageError)) }

// Guard runs fn, and turns a panic or memory fault in it into a [DamageError].
func Guard(fn func() error) (err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if r := recover(); r != nil {
			err = Damagef("bbolt cannot follow its pages (%v)", r)
		}
	}()
	return fn()
}

// File is an open, locked database.
type File struct {
	// Flaw is damage that leaves the file fit only for reading, and may hide keys.
	Flaw error

	db   *bolt.DB
	file *os.File
	// wedged is set when a fault has left bbolt's locks held.
	wedged atomic.Pointer[error]
}

// View is bbolt's, under a [Guard].
func (f *File) View(fn func(*bolt.Tx) error) error { return f.transact(f.db.View, fn) }

// Update is bbolt's, under a [Guard].
func (f *File) Update(fn func(*bolt.Tx) error) error { return f.transact(f.db.Update, fn) }

func (f *File) transact(manage func(func(*bolt.Tx) error) error, fn func(*bolt.Tx) error) error {
	if err := f.wedged.Load(); err != nil {
		return *err
	}
	var begun *bolt.Tx
	err := Guard(func() error {
		return manage(func(tx *bolt.Tx) error {
			begun = tx
			return fn(tx)
		})
	})
	if err != nil && (begun == nil || begun.DB() != nil) && IsDamage(err) { // it never began, or never ended
		wedged := fmt.Errorf("the file was overwritten or cut while it was open; restart the process: %w", err)
		f.wedged.Store(&wedged)
		return wedged
	}
	return err
}

// Close waits for the transactions in progress, and unlocks the file.
func (f *File) Close() error {
	if err := f.wedged.Load(); err != nil {
		return *err
	}
	return f.db.Close()
}
