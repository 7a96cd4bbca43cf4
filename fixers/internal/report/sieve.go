package report

import (
	"bytes"
	"hash/maphash"
	"slices"
	"strings"
)

// A Grammar tells the errors in a log apart.
type Grammar struct {
	// Keywords are words, in lower case, of which each error holds one.
	Keywords []string
	// Read lists the errors in a stretch of a log.
	Read func(text string) []Reading
}

// A Reading is an error without its incidentals.
type Reading struct {
	Key string
	// Object is the name of what was refused, if that is not part of the Key.
	Object string
	// Whole is set where no other line could add to the error.
	Whole bool
}

const (
	// mostObjects is more names than a rule would be given. Past it they are taken to be generated.
	mostObjects = 32
	// mostLines bounds the lines of which a sieve remembers having seen them.
	mostLines = 1 << 18
)

// A sighting is what is known of a line from the times that it has been seen.
type sighting uint8

const (
	unseen sighting = iota
	seenOnce
	needsContext
	wholeError
)

// A sieve knows the errors that a log has given so far.
type sieve struct {
	Grammar
	objects map[string][]string // by key
	seed    maphash.Seed
	lines   map[uint64]sighting
	folded  []byte
}

func newSieve(grammar Grammar) *sieve {
	return &sieve{Grammar: grammar, objects: map[string][]string{}, seed: maphash.MakeSeed(), lines: map[uint64]sighting{}}
}

// learn reads a text, and reports whether it holds an error that is new.
func (s *sieve) learn(text string) (news bool) {
	for _, r := range s.Read(text) {
		if known := s.objects[r.Key]; len(known) < mostObjects && !slices.Contains(known, r.Object) {
			s.objects[r.Key], news = append(known, r.Object), true
		}
	}
	return news
}

// suspects reports whether a line may hold an error that is new. Reading is slow and a log may
// repeat one error a million times, so it knows again the very bytes of an error that is whole.
func (s *sieve) suspects(line []byte) bool {
	first, last := s.keywords(line)
	if first < 0 {
		return false
	}
	guess := message(string(line), first, last)
	hash := maphash.String(s.seed, guess)
	switch s.lines[hash] {
	case unseen:
		if len(s.lines) == mostLines {
			clear(s.lines)
		}
		s.lines[hash] = seenOnce
	case seenOnce:
		s.lines[hash] = needsContext
		read := s.Read(guess)
		if slices.ContainsFunc(read, func(r Reading) bool { return r.Whole }) && slices.Equal(read, s.Read(string(line))) {
			s.lines[hash] = wholeError
		}
	case wholeError:
		return false
	}
	return true
}

// keywords returns the offsets of the first and the last keyword in a line, or -1.
func (s *sieve) keywords(line []byte) (first, last int) {
	s.folded = append(s.folded[:0], line...)
	for i, b := range s.folded {
		if 'A' <= b && b <= 'Z' {
			s.folded[i] = b + 'a' - 'A'
		}
	}
	first, last = -1, -1
	for _, keyword := range s.Keywords {
		at := bytes.Index(s.folded, []byte(keyword))
		if at < 0 {
			continue
		}
		if first < 0 || at < first {
			first = at
		}
		last = max(last, bytes.LastIndex(s.folded, []byte(keyword)))
	}
	return first, last
}

// message guesses which part of a line is the error, without the times and ids that differ from
// one repeat to the next: from `pods "web" is` before its keywords, to the field after them.
func message(line string, first, last int) string {
	start := first - len(LastWords(line[:first], 3, " \t\"'\\"))
	if next := strings.IndexAny(line[last:], "=,"); next >= 0 {
		return line[start : last+next]
	}
	return line[start:]
}

// LastWords returns the end of a text, from the start of so many words before it.
func LastWords(text string, count int, separators string) string {
	start := len(text)
	for range count {
		start = strings.LastIndexAny(strings.TrimRight(text[:start], separators), separators) + 1
	}
	return text[start:]
}
