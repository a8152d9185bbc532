// Package savefile saves files whose names come from a model.
package savefile

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"unicode"

	"github.com/reeve-go/reeve/internal/clip"
)

// Save writes data under dir, which it creates, and returns the file's path. It
// never leaves dir, even by a link, and never changes a file: when the name is
// taken by other content it adds a number, as in report-2.md.
func Save(dir, name string, data []byte) (string, error) {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return "", err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return "", err
	}
	defer root.Close()

	var parts []string
	for part := range strings.FieldsFuncSeq(name, func(r rune) bool { return r == '/' || r == '\\' }) {
		if part != "." && part != ".." {
			parts = append(parts, Name(part))
		}
	}
	path := filepath.Join(parts...)
	if path == "" {
		path = "file"
	} else if root.MkdirAll(filepath.Dir(path), 0o777) != nil {
		// A file or a link is where a folder should be.
		path = Name(strings.Join(parts, "_"))
	}
	path, err = create(root, path, data)
	return filepath.Join(dir, path), err
}

func create(root *os.Root, wanted string, data []byte) (string, error) {
	extension := filepath.Ext(wanted)
	for path, n := wanted, 2; ; n++ {
		if holds(root, path, data) {
			return path, nil
		}
		file, err := root.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
		if errors.Is(err, fs.ErrExist) {
			path = fmt.Sprintf("%s-%d%s", strings.TrimSuffix(wanted, extension), n, extension)
			continue
		}
		if err != nil {
			return "", err
		}
		_, err = file.Write(data)
		if err = errors.Join(err, file.Close()); err != nil {
			return "", errors.Join(err, root.Remove(path))
		}
		return path, nil
	}
}

func holds(root *os.Root, path string, data []byte) bool {
	info, err := root.Lstat(path)
	if err != nil || !info.Mode().IsRegular() || info.Size() != int64(len(data)) {
		return false
	}
	present, err := root.ReadFile(path)
	return err == nil && bytes.Equal(present, data)
}

// reserved matches what would be hidden, be taken for a flag, or be a device on Windows.
var reserved = regexp.MustCompile(`(?i)^($|[.-]|(con|prn|aux|nul|com\d|lpt\d) *(\.|$))`)

const maxStem, maxExtension = 120, 20

// Name returns text as one file name that is harmless on every system.
func Name(text string) string {
	name := strings.Map(func(r rune) rune {
		if unicode.In(r, unicode.Letter, unicode.Digit, unicode.Mark) || strings.ContainsRune(" .-_+,=@", r) {
			return r
		}
		return '_'
	}, text)
	extension := filepath.Ext(name)
	name = clip.Head(strings.TrimSuffix(name, extension), maxStem) + clip.Head(extension, maxExtension)
	if name = strings.TrimRight(name, ". "); reserved.MatchString(name) {
		return "_" + name
	}
	return name
}
