package cli

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"syscall"

	"github.com/reeve-go/reeve/graph"
	"github.com/reeve-go/reeve/internal/api"
)

const (
	exitDone   = 0
	exitFailed = 1
	exitUsage  = 2
	exitPaused = 3
)

// exitError gives an error its exit code. Without a cause it is a code alone,
// for a command that has already said what happened.
type exitError struct {
	code  int
	cause error
}

func (e *exitError) Error() string {
	if e.cause == nil {
		return ""
	}
	return e.cause.Error()
}

func (e *exitError) Unwrap() error { return e.cause }

func exitWith(code int) error { return &exitError{code: code} }

// badUsage is an error in the command line, or in a file that it names.
func badUsage(format string, args ...any) error {
	return &exitError{exitUsage, fmt.Errorf(format, args...)}
}

func exitCode(err error) int {
	if coded, ok := errors.AsType[*exitError](err); ok {
		return coded.code
	}
	mistakes := []error{
		graph.ErrNotFound, graph.ErrExists, graph.ErrNotDone, graph.ErrBadAnswer, graph.ErrIncompatible, graph.ErrBadInput,
		api.ErrBadRequest, api.ErrNoGraph, fs.ErrNotExist, fs.ErrExist,
	}
	if slices.ContainsFunc(mistakes, func(mistake error) bool { return errors.Is(err, mistake) }) {
		return exitUsage
	}
	return exitFailed
}

// exit reports how the command ended and returns its exit code.
func (a *app) exit(ctx context.Context, err error) int {
	if lost := a.out.Err(); lost != nil && !readerLeft(lost) {
		err = &exitError{exitFailed, fmt.Errorf("cannot write the result: %w", lost)}
	}
	if err == nil {
		return exitDone
	}
	code, message := exitCode(err), hideSecrets(strings.TrimSpace(err.Error()))
	switch {
	case errors.Is(err, context.Canceled) && ctx.Err() != nil:
		message = "interrupted"
	case errors.Is(err, api.ErrUnauthorized):
		message = "the server wants a valid token; put it in " + tokenVariable
	}
	if message == "" {
		return code
	}
	a.log.Printf("reeve: %s\n", message)
	if !a.printed {
		a.printBeside(&exitError{code, errors.New(message)}, map[string]any{}, func() {})
	}
	return code
}

// readerLeft reports a pipe whose reader has seen enough, as head does.
func readerLeft(err error) bool {
	const windowsNoData = syscall.Errno(232)
	return errors.Is(err, syscall.EPIPE) || errors.Is(err, windowsNoData)
}
