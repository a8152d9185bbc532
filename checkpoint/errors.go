package checkpoint

import "errors"

// Errors that a [Store] wraps, for use with [errors.Is].
var (
	ErrNotFound    = errors.New("run not found")
	ErrExists      = errors.New("run already exists")
	ErrBusy        = errors.New("run is busy with another owner")
	ErrLeaseLost   = errors.New("lease on the run was lost")
	ErrSequence    = errors.New("write is out of sequence")
	ErrDamaged     = errors.New("stored data is damaged")
	ErrNewerFormat = errors.New("stored data is in a newer format than this version of Reeve reads")
)
