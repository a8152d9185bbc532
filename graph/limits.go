package graph

import (
	"fmt"
	"time"
)

const (
	defaultMaxSteps    = 1000
	defaultMaxParallel = 64
	defaultMaxBackoff  = time.Minute

	maxTasks       = 1_000_000 // in one step
	maxDepth       = 100       // of nested calls
	maxValueBytes  = 256 << 20 // a state or any other value, as JSON
	maxRecordBytes = 2 * maxValueBytes
	maxErrorBytes  = 64 << 10

	// maxCrashes owners in a row may vanish before a background owner gives up.
	maxCrashes = 5
	// abandonAfter is how long an attempt gets to return once its time is up.
	abandonAfter = 100 * time.Millisecond
)

func checkSize(what string, bytes int) error {
	if bytes > maxValueBytes {
		return fmt.Errorf("%w: %s takes %d MiB as JSON, and the limit is %d MiB; keep large data outside the run",
			ErrLimit, what, bytes>>20, maxValueBytes>>20)
	}
	return nil
}
