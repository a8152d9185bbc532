package record

import (
	"bytes"
	"encoding/json"
	"errors"
	"testing"

	"github.com/reeve-go/reeve/checkpoint"
)

// story is a log with a record of every kind, without its seals.
const story = `"snapshot":{"shape":{},"nonce":"n","root":{"graph":"g","step":-1,"origin":0,"state":null}}
"checkpoint":{"step":0,"cause":"input","graph":"g","next":[{"node":"a"},{"node":"s","input":1,"key":"k"}]}
"status":{"to":"running"}
"effect":{"task":0,"name":"e","value":1,"intent":{"times":1},"spend":{"tokens":2}}
"at":[{"task":0,"call":"c"}],"checkpoint":{"step":0,"cause":"input","graph":"sub","next":[{"node":"b"}]}
"at":[{"task":0,"call":"c"}],"ask":{"task":0,"id":"q","name":"ok"}
"at":[{"task":0,"call":"c"}],"result":{"task":0,"status":"paused"}
"waits":{"task":0,"calls":["c"]}
"result":{"task":0,"status":"paused"}
"result":{"task":1,"error":"x","fallback":{"node":"t","input":2}}
"note":{"task":0,"name":"n","data":1}
"message":{"input":"i","value":1}
"signal":"wake"
"shape":{"name":"g"}
"forget":{"task":0,"router":1}
"checkpoint":{"step":1,"cause":"migrate","version":1,"renamed":{"a":"z"}}
"answers":[{"at":[{"task":0,"call":"c"}],"task":0,"id":"q","value":true}]
"fork":{"from":"r","nonce":"m"}`

func sealed(seq int, body []byte) []byte {
	data := append(append([]byte(header), body...), '}')
	Readdress("run", int64(seq), data)
	return data
}

func fold(log []byte, visit func(*Run)) error {
	reader := &Reader{ID: "run"}
	for seq, body := range bytes.Split(log, []byte("\n")) {
		if _, err := reader.fold(checkpoint.Record{Seq: int64(seq), Data: sealed(seq, body)}, nil); err != nil {
			return err
		}
		visit(reader.Run)
	}
	return nil
}

func TestASnapshotHoldsEveryFact(t *testing.T) {
	lines := bytes.Split([]byte(story), []byte("\n"))
	var snapshots [][]byte
	keep := func(run *Run) {
		data, err := json.Marshal(run)
		if err != nil {
			t.Fatal(err)
		}
		snapshots = append(snapshots, data)
	}
	if err := fold([]byte(story), keep); err != nil {
		t.Fatal(err)
	}
	want := snapshots
	for i := range lines {
		snapshots = nil
		rest := append([][]byte{append([]byte(`"snapshot":`), want[i]...)}, lines[i+1:]...)
		if err := fold(bytes.Join(rest, []byte("\n")), keep); err != nil {
			t.Fatal(err)
		}
		for j, got := range snapshots {
			if !bytes.Equal(got, want[i+j]) {
				t.Fatalf("from a snapshot after record %d, record %d gives\n%s, want\n%s", i, i+j, got, want[i+j])
			}
		}
	}
}

func TestEveryFlippedBitAndWrongAddressIsFound(t *testing.T) {
	data, err := new(Sealer).Seal("run", 3, &Record{Signal: SignalPause})
	if err != nil {
		t.Fatal(err)
	}
	if rec, err := Open("run", 3, data); err != nil || rec.Signal != SignalPause {
		t.Fatalf("got %+v, %v", rec, err)
	}
	for bit := range 8 * len(data) {
		flipped := bytes.Clone(data)
		flipped[bit/8] ^= 1 << (bit % 8)
		if _, err := Open("run", 3, flipped); err == nil {
			t.Errorf("no error for %s", flipped)
		}
	}
	for id, seq := range map[string]int64{"run": 4, "other": 3} {
		if _, err := Open(id, seq, data); !errors.Is(err, checkpoint.ErrDamaged) {
			t.Errorf("as record %d of %q: %v", seq, id, err)
		}
	}
}

func TestCancelledIsFinal(t *testing.T) {
	for _, status := range []Status{Running, Paused, Done, Failed} {
		if checkTransition(status, Cancelled) != nil || checkTransition(Cancelled, status) == nil {
			t.Errorf("between %s and cancelled", status)
		}
	}
}

// FuzzDecoder seals its input, or it would never get past the checksum.
func FuzzDecoder(f *testing.F) {
	f.Add([]byte(story))
	f.Fuzz(func(t *testing.T, log []byte) {
		_, openErr := Open("run", 0, log)
		foldErr := fold(log, func(run *Run) {
			for _, waiting := range run.Waiting() {
				run.Path(waiting.At, waiting.Task)
			}
			run.Wake()
			_, _ = json.Marshal(run) // changes that do not apply are an error here, never a panic
		})
		for _, err := range []error{openErr, foldErr} {
			if err != nil && !errors.Is(err, checkpoint.ErrDamaged) && !errors.Is(err, checkpoint.ErrNewerFormat) {
				t.Errorf("an error of no known kind: %v", err)
			}
		}
	})
}
