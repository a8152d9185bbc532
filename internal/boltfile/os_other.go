//go:build !unix

package boltfile

import "io/fs"

// Windows cannot sync a directory, and a new file inherits its directory's rights.

func syncDir(string) error { return nil }

func keepOwner(string, fs.FileInfo) error { return nil }
