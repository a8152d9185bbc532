// Reeve runs teams from YAML files, and reads, steers and maintains the runs in
// any store. Run "reeve help" for its commands.
package main

import (
	"cmp"
	"os"
	"runtime/debug"

	"github.com/reeve-go/reeve/internal/cli"
)

// version is set by the linker: -X main.version=v1.2.3.
var version string

func main() {
	os.Exit(cli.Main(cmp.Or(version, moduleVersion()), os.Args[1:]))
}

func moduleVersion() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" && info.Main.Version != "(devel)" {
		return info.Main.Version
	}
	return "devel"
}
