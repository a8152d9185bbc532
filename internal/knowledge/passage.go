package knowledge

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/reeve-go/reeve/internal/clip"
)

// A passage ends at a heading, at the first blank line past idealSize, or before it passes maxSize.
const idealSize, maxSize = 800, 2000

type passage struct {
	file, heading string
	first, last   int // Lines, from 1.
	text          string
}

// source cites the passage, as in "refunds.md:12-18 (Refunds > Timing)".
func (p passage) source() string {
	source := fmt.Sprintf("%s:%d", p.file, p.first)
	if p.last > p.first {
		source += fmt.Sprintf("-%d", p.last)
	}
	if p.heading != "" {
		source += " (" + p.heading + ")"
	}
	return source
}

var (
	hashHeading = regexp.MustCompile(`^ {0,3}(#{1,6})[ \t]+(.+?)(?:[ \t]+#+)?[ \t]*$`)
	underline   = regexp.MustCompile(`^(===+|---+)[ \t]*$`)
)

type splitter struct {
	passages []passage
	open     passage
	hasBody  bool
	headings [6]string
}

func split(file, text string) []passage {
	s := splitter{open: passage{file: file}}
	lines := strings.Split(text, "\n")
	var fence string
	for i := 0; i < len(lines); i++ {
		line, trimmed := lines[i], strings.TrimSpace(lines[i])
		match := hashHeading.FindStringSubmatch(line)
		switch {
		case fence != "":
			if strings.HasPrefix(trimmed, fence) {
				fence = ""
			}
		case strings.HasPrefix(trimmed, "```"), strings.HasPrefix(trimmed, "~~~"):
			fence = trimmed[:3]
		case match != nil:
			s.heading(i+1, len(match[1]), match[2], line)
			continue
		case trimmed != "" && (i == 0 || strings.TrimSpace(lines[i-1]) == "") && i+1 < len(lines) && underline.MatchString(lines[i+1]):
			s.heading(i+1, 1+strings.Count(lines[i+1][:1], "-"), trimmed, line)
			i++
			continue
		}
		s.body(i+1, line)
	}
	s.flush()
	return s.passages
}

func (s *splitter) heading(number, level int, title, line string) {
	// A heading with nothing under it stays with what follows.
	if s.hasBody || len(s.open.text) > idealSize {
		s.flush()
	}
	s.headings[level-1] = clip.End(title, 120)
	clear(s.headings[level:])
	s.body(number, line)
	s.hasBody = false
}

func (s *splitter) body(number int, line string) {
	if strings.TrimSpace(line) == "" {
		if len(s.open.text) > idealSize {
			s.flush()
		} else if s.open.text != "" && !strings.HasSuffix(s.open.text, "\n\n") {
			s.open.text += "\n"
		}
		return
	}
	for line != "" {
		piece := clip.Head(line, maxSize)
		if space := strings.LastIndexByte(piece, ' '); piece != line && space > 0 {
			piece = piece[:space+1]
		}
		if s.hasBody && len(s.open.text)+len(piece) > maxSize {
			s.flush()
		}
		if s.open.text == "" {
			s.open.first = number
		}
		s.open.text += piece + "\n"
		s.open.last, s.hasBody, line = number, true, line[len(piece):]
	}
}

func (s *splitter) flush() {
	if s.open.text = strings.TrimSpace(s.open.text); s.open.text != "" {
		s.open.heading = strings.Join(slices.DeleteFunc(slices.Clone(s.headings[:]), func(h string) bool { return h == "" }), " > ")
		s.passages = append(s.passages, s.open)
	}
	s.open, s.hasBody = passage{file: s.open.file}, false
}
