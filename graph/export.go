package graph

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/reeve-go/reeve/checkpoint"
	"github.com/reeve-go/reeve/internal/record"
)

const exportFormat = 1

// exportLine is one line of an export, with one field set. Each run is a line that
// counts the records and messages that follow it, and the last line counts the runs,
// so that a cut shows wherever it falls.
type exportLine struct {
	Run     *exportedRun    `json:"run,omitempty"`
	Record  json.RawMessage `json:"record,omitempty"`
	Message json.RawMessage `json:"message,omitempty"`
	End     *exportEnd      `json:"end,omitempty"`
}

type exportedRun struct {
	Format   int    `json:"format"`
	ID       string `json:"id"`
	First    int64  `json:"first"`
	Records  int    `json:"records"`
	Messages int    `json:"messages"`
}

type exportEnd struct {
	Runs int `json:"runs"`
}

// Export writes the runs with the given IDs, or else every run, as JSON Lines for
// [Runs.Import], and returns how many it wrote. Each is whole, with its history and
// the messages it has accepted, as of one moment; runs may go on meanwhile. It holds
// one run in memory at a time.
//
// A run that is damaged or not found is left out and named in the error, and the
// export of the others is complete.
func (rs *Runs) Export(ctx context.Context, w io.Writer, ids ...string) (int, error) {
	buffered := bufio.NewWriter(w)
	lines := json.NewEncoder(buffered)
	lines.SetEscapeHTML(false) // checksums cover the records' exact bytes
	var problems []error
	written := 0
	for id, err := range rs.chosen(ctx, ids) {
		if err == nil {
			err = runError(id, rs.exportRun(ctx, lines, id))
		}
		switch missing := errors.Is(err, ErrNotFound); {
		case err == nil:
			written++
		case missing && len(ids) == 0: // deleted since it was listed
		case missing || isUnreadable(err):
			problems = append(problems, err)
		default:
			return written, errors.Join(append(problems, err)...)
		}
	}
	err := lines.Encode(exportLine{End: &exportEnd{written}})
	if err == nil {
		err = buffered.Flush()
	}
	if err != nil {
		problems = append(problems, fmt.Errorf("graph: writing the export: %w", err))
	}
	return written, errors.Join(problems...)
}

func (rs *Runs) exportRun(ctx context.Context, out *json.Encoder, id string) error {
	run, err := rs.audit(ctx, id, true)
	if err != nil {
		return err
	}
	lines := []exportLine{{Run: &exportedRun{exportFormat, id, run.First, len(run.Log), len(run.Inbox)}}}
	for _, data := range run.Log {
		lines = append(lines, exportLine{Record: data})
	}
	for _, data := range run.Inbox {
		lines = append(lines, exportLine{Message: data})
	}
	for _, line := range lines {
		if err := out.Encode(line); err != nil {
			return fmt.Errorf("writing the export: %w", err)
		}
	}
	return nil
}

// Import adds the runs that [Runs.Export] wrote, from this kind of store or another,
// and returns how many it added. Each run is checked as by [Runs.Verify] before any
// of it is stored.
//
// Bad or cut input stops it with an [ErrBadInput] that names the line; the runs before
// that line stay. A run whose ID is in use is left as it is and the error wraps
// [ErrExists], but the others are added, so an import that stopped can be repeated.
func (rs *Runs) Import(ctx context.Context, r io.Reader) (int, error) {
	if rs.store == nil {
		return 0, fmt.Errorf("graph: import: %w", errNoStore)
	}
	in := newExportReader(r)
	var added, refused int
	var exists error
	for {
		run, err := in.nextRun()
		if err != nil {
			if in.lines.Err() == nil {
				err = fmt.Errorf("%w: %w", ErrBadInput, err)
			}
			err = fmt.Errorf("graph: import: line %d: %w", in.line, err)
		} else if run != nil {
			err = runError(run.ID, rs.importRun(ctx, run))
		}
		switch {
		case errors.Is(err, ErrExists):
			if refused++; refused == 1 {
				exists = err
			}
		case err == nil && run != nil:
			added++
		case refused > 1:
			return added, errors.Join(fmt.Errorf("%w, and so do %d more", exists, refused-1), err)
		default:
			return added, errors.Join(exists, err)
		}
	}
}

func (rs *Runs) importRun(ctx context.Context, run *record.Audit) error {
	// Every log starts at 0 in a new store, also one that had been cut.
	for seq, data := range run.Log {
		record.Readdress(run.ID, int64(seq), data)
	}
	head := run.Head
	head.Base -= run.First
	lease, err := rs.store.Create(ctx, run.ID, run.Graph, checkpoint.Batch{Records: run.Log, Head: head, Release: len(run.Inbox) == 0})
	if err != nil || len(run.Inbox) == 0 {
		return err
	}
	ctx = context.WithoutCancel(ctx)
	for _, data := range run.Inbox {
		if err := rs.store.Post(ctx, run.ID, checkpoint.Any, data); err != nil {
			return errors.Join(err, rs.store.Delete(ctx, lease))
		}
	}
	return rs.store.Release(ctx, lease)
}

type exportReader struct {
	lines *bufio.Scanner
	line  int
	// runs counts those since the last end, as exports may be joined end to end.
	runs  int
	ended bool
}

func newExportReader(r io.Reader) *exportReader {
	lines := bufio.NewScanner(r)
	lines.Buffer(nil, maxRecordBytes+len(`{"message":}`+"\r\n"))
	return &exportReader{lines: lines}
}

var errExportCut = errors.New("the input ends before the export does")

func (in *exportReader) nextLine() (line exportLine, err error) {
	for in.line++; in.lines.Scan(); in.line++ {
		if len(bytes.TrimSpace(in.lines.Bytes())) == 0 {
			continue
		}
		if err := json.Unmarshal(in.lines.Bytes(), &line); err != nil {
			return line, errors.Join(fmt.Errorf("it is cut short, or no line of an export: %w", err), in.lines.Err())
		}
		return line, nil
	}
	if err := in.lines.Err(); err != nil {
		return line, err
	}
	return line, errExportCut
}

// nextRun returns nil, with no error, at the end of a complete export.
func (in *exportReader) nextRun() (*record.Audit, error) {
	for {
		switch line, err := in.nextLine(); {
		case in.ended && errors.Is(err, errExportCut):
			return nil, nil
		case err != nil:
			return nil, err
		case line.Run != nil:
			in.runs, in.ended = in.runs+1, false
			run := &record.Audit{ID: line.Run.ID, First: line.Run.First, Keep: true}
			if err := in.readRun(line.Run, run); err != nil {
				return nil, fmt.Errorf("run %.200q: %w", run.ID, err)
			}
			return run, nil
		case line.End == nil:
			return nil, errors.New("a run, or the end of the export, belongs here")
		case line.End.Runs != in.runs:
			return nil, fmt.Errorf("the export had %d runs, but the input has %d", line.End.Runs, in.runs)
		}
		in.runs, in.ended = 0, true
	}
}

func (in *exportReader) readRun(header *exportedRun, run *record.Audit) error {
	switch {
	case header.Format > exportFormat:
		return fmt.Errorf("%w: the export has format %d; upgrade this program", ErrNewerFormat, header.Format)
	case header.Format < 1 || header.First < 0 || header.Records < 1 || header.Messages < 0:
		return errors.New("its format or its counts are not valid")
	}
	err := checkpoint.CheckID(header.ID)
	if err == nil {
		err = in.readEach(header.Records, "record", func(line exportLine) []byte { return line.Record }, run.Record)
	}
	if err == nil {
		err = run.EndLog()
	}
	if err == nil {
		err = in.readEach(header.Messages, "message", func(line exportLine) []byte { return line.Message }, run.Message)
	}
	return err
}

func (in *exportReader) readEach(n int, kind string, field func(exportLine) []byte, check func([]byte) error) error {
	for range n {
		line, err := in.nextLine()
		if err != nil {
			return err
		}
		if field(line) == nil {
			return fmt.Errorf("another %s belongs here", kind)
		}
		if err := check(field(line)); err != nil {
			return err
		}
	}
	return nil
}
