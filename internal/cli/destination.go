package cli

import (
	"errors"
	"os"

	"github.com/spf13/cobra"

	"github.com/reeve-go/reeve/checkpoint"
)

// destination is a file that a command writes.
type destination struct {
	path  string
	force bool
}

func (d *destination) addForceFlag(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&d.force, "force", false, "replace the file if it exists")
}

func (d *destination) check(storePath string) error {
	if likeDatabase.MatchString(d.path) {
		return badUsage("the destination is a file; 'reeve export | reeve import' fills a database")
	}
	present, err := os.Stat(d.path)
	if err != nil {
		return nil
	}
	switch store, err := os.Stat(storePath); {
	case err == nil && os.SameFile(store, present):
		return badUsage("%s is the store itself", d.path)
	case !present.Mode().IsRegular():
		return badUsage("%s is not a regular file", d.path)
	case !d.force:
		return badUsage("%s already exists; --force replaces it", d.path)
	}
	// Through a server the store's path is unknown, but its lock shows.
	other, err := checkpoint.Open(d.path, checkpoint.ReadOnly())
	if errors.Is(err, checkpoint.ErrLocked) {
		return badUsage("%s is a store that is in use", d.path)
	}
	if err == nil {
		return other.Close()
	}
	return nil
}
