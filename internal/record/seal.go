package record

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"strconv"

	"github.com/reeve-go/reeve/checkpoint"
)

// Version is the format that this code writes, and the newest that it reads.
const Version = 1

// InInbox stands for the number of a record that is posted, not appended.
const InInbox int64 = -1

// Every record begins with this text, with its checksum in place of the zeros.
const (
	versionKey = `{"v":`
	header     = versionKey + `1,"sum":"00000000",`
	sumStart   = len(header) - len(`00000000",`)
	sumEnd     = sumStart + 8
)

// Sealer encodes records. The zero value is ready, for one goroutine at a time.
type Sealer struct {
	buffer  bytes.Buffer
	encoder *json.Encoder
}

// Seal returns the bytes to store as record seq of a run.
func (s *Sealer) Seal(id string, seq int64, rec *Record) ([]byte, error) {
	if s.encoder == nil {
		s.encoder = json.NewEncoder(&s.buffer)
		s.encoder.SetEscapeHTML(false) // a json.RawMessage in the state must come back as it was
	}
	s.buffer.Reset()
	if err := s.encoder.Encode(rec); err != nil {
		return nil, err
	}
	encoded := s.buffer.Bytes()
	body := encoded[len("{") : len(encoded)-len("\n")]
	data := append(append(make([]byte, 0, len(header)+len(body)), header...), body...)
	if s.buffer.Cap() > 1<<16 {
		s.buffer = bytes.Buffer{} // one snapshot should not pin its size for the whole run
	}
	Readdress(id, seq, data)
	return data, nil
}

// Readdress makes sealed bytes, in place, valid as record seq of another run.
func Readdress(id string, seq int64, data []byte) {
	sum := checksum(id, seq, data)
	copy(data[sumStart:], sum[:])
}

// checksum covers the address too, so that a misplaced record is found out.
func checksum(id string, seq int64, data []byte) (digits [8]byte) {
	address := binary.BigEndian.AppendUint64(append(make([]byte, 0, len(id)+8), id...), uint64(seq))
	sum := crc32.Update(crc32.ChecksumIEEE(address), crc32.IEEETable, data[len(header):])
	var raw [4]byte
	binary.BigEndian.PutUint32(raw[:], sum)
	hex.Encode(digits[:], raw[:])
	return digits
}

// Open checks and decodes record seq of a run.
func Open(id string, seq int64, data []byte) (*Record, error) {
	if version := versionOf(data); version > Version {
		return nil, fmt.Errorf("%w: %s has format %d, and the newest known is %d; upgrade this program",
			checkpoint.ErrNewerFormat, describe(seq), version, Version)
	}
	if len(data) < len(header) || string(data[:sumStart]) != header[:sumStart] {
		return nil, damaged(seq, "it is not a Reeve record")
	}
	if sum := checksum(id, seq, data); string(sum[:]) != string(data[sumStart:sumEnd]) {
		return nil, damaged(seq, "its checksum is wrong")
	}
	var rec Record
	if err := json.Unmarshal(data, &rec); err != nil {
		return nil, damaged(seq, err.Error())
	}
	if rec.Snapshot != nil && !rec.Snapshot.Root.sound() ||
		rec.Checkpoint != nil && !(&Frame{Tasks: rec.Checkpoint.Next}).sound() {
		return nil, damaged(seq, "it holds a null where a task's facts belong")
	}
	return &rec, nil
}

func versionOf(data []byte) int {
	rest, _ := bytes.CutPrefix(data, []byte(versionKey))
	digits, _, _ := bytes.Cut(rest[:min(len(rest), 10)], []byte(","))
	version, _ := strconv.Atoi(string(digits))
	return version
}

func damaged(seq int64, cause string) error {
	return fmt.Errorf("%w: %s: %s", checkpoint.ErrDamaged, describe(seq), cause)
}

func describe(seq int64) string {
	if seq == InInbox {
		return "a message in the inbox"
	}
	return "record " + strconv.FormatInt(seq, 10)
}
