package llamatest

import (
	_ "embed"
	"fmt"
	"math/rand/v2"
	"slices"
)

//go:embed chat.jinja
var chatTemplate string

// width is that of the embeddings and of the feed-forward layer.
const width = 64

// Positions in the vocabulary.
const (
	endToken     = 2
	callToken    = 5
	okToken      = 6
	newlineToken = 7 + '\n'
)

// vocabulary returns a few special tokens and one for each byte. The biases favour
// printable ASCII and closing brackets, so that replies end.
func vocabulary() (tokens []string, types []int32, biases []float32) {
	tokens = []string{"<unk>", "<s>", "<|im_end|>", "<|im_start|>", "▁", "<tool_call>", "ok"}
	types = []int32{2, 3, 3, 3, 1, 4, 1}
	biases = []float32{-30, -30, 30, -30, -1, -10, -10}
	for c := range 256 {
		var bias float32
		switch {
		case c == '"' || c == '}' || c == ']':
			bias = 4
		case c == ',': // Below '<', so that one tool call is closed rather than repeated.
			bias = -38
		case c < ' ' || c > '~' || c == '\\' || c == '<':
			bias = -30
		}
		tokens, types, biases = append(tokens, fmt.Sprintf("<0x%02X>", c)), append(types, 6), append(biases, bias)
	}
	return tokens, types, biases
}

// tinyModel returns a one-layer llama with random weights, the same every time.
func tinyModel() []byte {
	tokens, types, biases := vocabulary()
	size := uint64(len(tokens))
	var g gguf
	g.set("general.architecture", ggufString, "llama")
	g.set("llama.context_length", ggufUint32, uint32(32768))
	g.set("llama.embedding_length", ggufUint32, uint32(width))
	g.set("llama.block_count", ggufUint32, uint32(1))
	g.set("llama.feed_forward_length", ggufUint32, uint32(width))
	g.set("llama.attention.head_count", ggufUint32, uint32(1))
	g.set("llama.attention.layer_norm_rms_epsilon", ggufFloat32, float32(1e-5))
	g.set("tokenizer.ggml.unknown_token_id", ggufUint32, uint32(0))
	g.set("tokenizer.ggml.bos_token_id", ggufUint32, uint32(1))
	g.set("tokenizer.ggml.eos_token_id", ggufUint32, uint32(endToken))
	g.set("tokenizer.ggml.model", ggufString, "llama")
	g.set("tokenizer.ggml.add_space_prefix", ggufBool, false)
	g.set("tokenizer.chat_template", ggufString, chatTemplate)
	g.set("tokenizer.ggml.tokens", ggufArray, ggufString, size, tokens)
	g.set("tokenizer.ggml.scores", ggufArray, ggufFloat32, size, make([]float32, size))
	g.set("tokenizer.ggml.token_type", ggufArray, ggufInt32, size, types)

	random := rand.New(rand.NewPCG(1, 2))
	noise := func(rows uint64) []float32 {
		weights := make([]float32, rows*width)
		for i := range weights {
			weights[i] = float32(random.NormFloat64() * 0.1)
		}
		return weights
	}
	// Three dimensions are not random. The first is constant, so its output column is
	// the bias. The second says "ok" after a newline. The third stops after "ok", or
	// opens a tool call if the grammar forbids stopping.
	input, output := noise(size), noise(size)
	for token, bias := range biases {
		copy(input[token*width:], []float32{20, 0, 0})
		copy(output[token*width:], []float32{bias / 8, 0, 0})
	}
	input[newlineToken*width+1], output[okToken*width+1] = 20, 10
	input[okToken*width+2], output[endToken*width+2], output[callToken*width+2] = 20, 5, 5
	g.addTensor("token_embd", input, width, size)
	g.addTensor("output", output, width, size)

	for _, name := range []string{"output_norm", "blk.0.attn_norm", "blk.0.ffn_norm"} {
		g.addTensor(name, slices.Repeat([]float32{1}, width), width)
	}
	for _, name := range []string{"attn_q", "attn_k", "attn_v", "attn_output", "ffn_gate", "ffn_up", "ffn_down"} {
		g.addTensor("blk.0."+name, noise(width), width, width)
	}
	return g.bytes()
}
