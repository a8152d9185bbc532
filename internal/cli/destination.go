package cli

import (
	"os"

	"github.com/spf13/cobra"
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
	return nil
}
