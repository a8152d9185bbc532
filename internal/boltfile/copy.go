package boltfile

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"

	bolt "go.etcd.io/bbolt"
)

// Backup writes a consistent copy to path, which appears whole or not at all.
func (f *File) Backup(ctx context.Context, path string) error {
	if f.isAt(path) {
		return errors.New("that is the store's own file")
	}
	temp, err := os.CreateTemp(filepath.Dir(path), filepath.Base(path)+".partial-*")
	if err != nil {
		return err
	}
	err = f.View(func(tx *bolt.Tx) error {
		_, err := tx.WriteTo(cancellable{ctx.Err, temp})
		return err
	})
	if err != nil && ctx.Err() != nil {
		err = ctx.Err() // bbolt keeps only its text
	}
	return install(temp.Name(), path, errors.Join(err, temp.Sync(), temp.Close()))
}

type cancellable struct {
	err func() error
	io.Writer
}

func (c cancellable) Write(p []byte) (int, error) {
	if err := c.err(); err != nil {
		return 0, err
	}
	return c.Writer.Write(p)
}

// Compact replaces a file by a copy without its free pages. It keeps the old
// file locked until the new one is in place.
func Compact(path string, accept func(*bolt.Tx) error) (err error) {
	if path, err = filepath.EvalSymlinks(path); err != nil {
		return err
	}
	source, err := Open(path, Write, accept)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, source.Close()) }()
	// Copying would make whatever a bad page hides look as if it had never been.
	if err := source.Check(); err != nil {
		return err
	}
	// The lock makes this name ours; what is there was left by a killed process.
	temp := path + ".compacting"
	if err := os.Remove(temp); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	err = source.compactInto(temp)
	if runtime.GOOS == "windows" {
		// There a rename fails, rather than succeeds, while anyone has the file open.
		err = errors.Join(err, source.Close())
	}
	return install(temp, path, err)
}

func (f *File) compactInto(path string) error {
	stat, err := f.file.Stat()
	if err != nil {
		return err
	}
	target, err := bolt.Open(path, 0o600, &bolt.Options{NoSync: true, Timeout: lockWait})
	if err != nil {
		return err
	}
	target.AllocSize = 0
	err = Guard(func() error { return bolt.Compact(target, f.db, 16<<20) })
	return errors.Join(err, keepOwner(path, stat), os.Chmod(path, stat.Mode().Perm()), target.Sync(), target.Close())
}

// install renames temp to path, or removes it if writing it failed with err.
func install(temp, path string, err error) error {
	if err == nil {
		err = os.Rename(temp, path)
	}
	if err != nil {
		_ = os.Remove(temp) // it may never have been made
		return err
	}
	return syncDir(path)
}
