package llamatest

import (
	"bytes"
	"encoding/binary"
)

// The GGUF codes of the value types in use.
const (
	ggufUint32  uint32 = 4
	ggufInt32   uint32 = 5
	ggufFloat32 uint32 = 6
	ggufBool    uint32 = 7
	ggufString  uint32 = 8
	ggufArray   uint32 = 9
)

// gguf builds a model file in llama.cpp's format, version 3.
type gguf struct {
	settings, index, weights section
	settingCount, tensors    uint64
}

func (g *gguf) set(key string, kind uint32, values ...any) {
	g.settingCount++
	g.settings.put(key, kind)
	g.settings.put(values...)
}

func (g *gguf) addTensor(name string, weights []float32, dims ...uint64) {
	const float32Tensor = uint32(0)
	g.tensors++
	g.index.put(name+".weight", uint32(len(dims)), dims, float32Tensor, uint64(g.weights.Len()))
	g.weights.put(weights)
	g.weights.align()
}

func (g *gguf) bytes() []byte {
	var file section
	file.put([]byte("GGUF"), uint32(3), g.tensors, g.settingCount, g.settings.Bytes(), g.index.Bytes())
	file.align()
	file.put(g.weights.Bytes())
	return file.Bytes()
}

type section struct{ bytes.Buffer }

func (s *section) put(values ...any) {
	for _, value := range values {
		switch value := value.(type) {
		case string:
			s.put(uint64(len(value)), []byte(value))
		case []string:
			for _, text := range value {
				s.put(text)
			}
		default:
			if err := binary.Write(s, binary.LittleEndian, value); err != nil {
				panic(err)
			}
		}
	}
}

func (s *section) align() { s.Write(make([]byte, -s.Len()&31)) }
