package report

import (
	"bytes"
	"hash/maphash"
	"slices"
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
	at := s.firstKeyword(line)
	if at < 0 {
		return false
	}
	tail := line[wordsBefore(line, at):]
	hash := maphash.Bytes(s.seed, tail)
	switch s.lines[hash] {
	case unseen:
		if len(s.lines) == mostLines {
			clear(s.lines)
		}
		s.lines[hash] = seenOnce
	case seenOnce:
		s.lines[hash] = needsContext
		inTail := s.Read(string(tail))
		if slices.ContainsFunc(inTail, func(r Reading) bool { return r.Whole }) && slices.Equal(inTail, s.Read(string(line))) {
			s.lines[hash] = wholeError
		}
	case wholeError:
		return false
	}
	return true
}

// firstKeyword returns an offset in the line, or -1.
func (s *sieve) firstKeyword(line []byte) int {
	s.folded = append(s.folded[:0], line...)
	for i, b := range s.folded {
		if 'A' <= b && b <= 'Z' {
			s.folded[i] = b + 'a' - 'A'
		}
	}
	first := -1
	for _, keyword := range s.Keywords {
		if at := bytes.Index(s.folded, []byte(keyword)); at >= 0 && (first < 0 || at < first) {
			first = at
		}
	}
	return first
}

// wordsBefore returns the start of the three words before an offset: `pods "web" is` before
// "forbidden". The times and ids that differ from one repeat to the next stand further ahead.
func wordsBefore(line []byte, offset int) int {
	const separators = " \t\"'\\"
	for range 3 {
		offset = bytes.LastIndexAny(bytes.TrimRight(line[:offset], separators), separators) + 1
	}
	return offset
}
