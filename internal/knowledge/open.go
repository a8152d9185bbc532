package knowledge

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/reeve-go/reeve/internal/textfile"
)

const maxFileSize, maxTotalSize = 16 << 20, 64 << 20

// extensions lists the files of a folder that are read.
var extensions = []string{".md", ".markdown", ".mdx", ".txt", ".text", ".rst", ".adoc", ""}

// Open reads a file, or the text files under a folder, for searches that give at
// most results passages. It passes over hidden files, and links that leave the folder.
func Open(name string, results int) (*Index, error) {
	info, err := os.Stat(name)
	if err != nil {
		return nil, err
	}
	r := reader{Index: &Index{results: results, postings: map[string][]posting{}}}
	if info.IsDir() {
		err = r.folder(name)
	} else {
		err = r.file(os.DirFS(filepath.Dir(name)), filepath.Base(name))
	}
	if err == nil && len(r.passages) == 0 {
		err = errors.New(strings.Join(append([]string{"it holds no text or Markdown"}, r.Notices[:min(len(r.Notices), 3)]...), "; "))
	}
	if err != nil {
		return nil, err
	}
	return r.Index, nil
}

type reader struct {
	*Index
	size int
}

func (r *reader) folder(name string) error {
	root, err := os.OpenRoot(name)
	if err != nil {
		return err
	}
	defer root.Close()
	return fs.WalkDir(root.FS(), ".", func(name string, entry fs.DirEntry, err error) error {
		hidden := name != "." && (strings.HasPrefix(path.Base(name), ".") || path.Base(name) == "__MACOSX")
		switch {
		case hidden && entry.IsDir():
			return fs.SkipDir
		case hidden, err == nil && entry.IsDir():
			return nil
		case err != nil:
		case !slices.Contains(extensions, strings.ToLower(path.Ext(name))):
			err = errors.New("it is not named as text or Markdown")
		default:
			if err = r.file(root.FS(), name); err != nil && entry.Type() == fs.ModeSymlink {
				err = errors.New("it is a link, and not a relative one to a text file in the folder")
			}
		}
		if r.size > maxTotalSize {
			return fmt.Errorf("it holds more than %d MiB of text; register a retriever for it in Go", maxTotalSize>>20)
		}
		if err != nil {
			r.Notices = append(r.Notices, fmt.Sprintf("%q is skipped: %v", name, err))
		}
		return nil
	})
}

func (r *reader) file(folder fs.FS, name string) error {
	if info, err := fs.Stat(folder, name); err != nil {
		return err
	} else if !info.Mode().IsRegular() { // Opening a pipe would block.
		return errors.New("it is not an ordinary file")
	}
	f, err := folder.Open(name)
	if err != nil {
		return err
	}
	defer f.Close()
	data, err := textfile.Read(f, maxFileSize)
	if err != nil {
		return err
	}
	text, guessed, err := textfile.Guess(data)
	if err != nil {
		return err
	}
	if strings.HasPrefix(text, "%PDF-") || strings.HasPrefix(text, `{\rtf`) {
		return errors.New("it is PDF or RTF; export it as plain text")
	}
	if guessed {
		r.Notices = append(r.Notices, fmt.Sprintf("%q is not UTF-8, and is read as Windows-1252", name))
	}
	r.size += len(text)
	r.add(name, text)
	return nil
}
