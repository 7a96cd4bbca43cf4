package clone

import (
	"bytes"
	"crypto/sha1"
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/format/packfile"

	"github.com/fixperms/fixperms/bot/internal/memory"
	"github.com/fixperms/fixperms/bot/internal/retry"
)

// bookkeeping is about what an object takes besides its content, here and in a snapshot.
const bookkeeping = 400

// A packed is an object, or a delta until it has been applied to its base.
type packed struct {
	header *packfile.ObjectHeader
	kind   plumbing.ObjectType
	data   []byte
}

// A pack gathers the objects of a packfile. go-git's own parser cannot be given a limit: it
// inflates an object, however large, before anyone is asked.
type pack struct {
	limits   Limits
	memory   *memory.Lease
	size     int64
	byOffset map[int64]*packed
	byHash   map[plumbing.Hash]*packed
}

func readPack(r io.Reader, limits Limits, lease *memory.Lease) (map[plumbing.Hash]*packed, error) {
	scanner := packfile.NewScanner(r)
	_, count, err := scanner.Header()
	if err != nil {
		return nil, err
	}
	if int64(count) > int64(limits.Files)+2 { // the commit and the root are no files
		return nil, limits.tooMany()
	}
	p := &pack{limits: limits, memory: lease, byOffset: make(map[int64]*packed, count), byHash: make(map[plumbing.Hash]*packed, count)}
	var deltas []*packed
	for range count {
		object, err := p.next(scanner)
		if err != nil {
			return nil, err
		}
		if object.kind.IsDelta() {
			deltas = append(deltas, object)
		} else {
			p.index(object)
		}
	}
	return p.byHash, p.resolve(deltas)
}

func (p *pack) next(scanner *packfile.Scanner) (*packed, error) {
	header, err := scanner.NextObjectHeader()
	if err != nil {
		return nil, err
	}
	if err := p.reserve(uint64(header.Length)); err != nil {
		return nil, err
	}
	content := bytes.NewBuffer(make([]byte, 0, header.Length))
	if _, _, err := scanner.NextObject(content); err != nil {
		return nil, err
	}
	p.byOffset[header.Offset] = &packed{header, header.Type, content.Bytes()}
	return p.byOffset[header.Offset], nil
}

func (p *pack) reserve(size uint64) error {
	if size > uint64(p.limits.Bytes-p.size) {
		return retry.Finalf("the repository is larger than the limit of %d MiB", p.limits.Bytes>>20)
	}
	p.size += int64(size)
	return p.memory.Take(int64(size) + bookkeeping)
}

func (l Limits) tooMany() error {
	return retry.Finalf("the repository has more than the limit of %d files", l.Files)
}

// index files an object under its hash. Every lookup starts from the commit that the server
// named, so a damaged object is never found.
func (p *pack) index(object *packed) {
	hash := sha1.New()
	_, _ = fmt.Fprintf(hash, "%s %d\x00", object.kind, len(object.data))
	hash.Write(object.data)
	p.byHash[plumbing.Hash(hash.Sum(nil))] = object
}

// resolve applies the deltas. One pass does it unless a base comes after its delta.
func (p *pack) resolve(deltas []*packed) error {
	for len(deltas) > 0 {
		var waiting []*packed
		for _, delta := range deltas {
			base := p.byHash[delta.header.Reference]
			if delta.kind == plumbing.OFSDeltaObject {
				base = p.byOffset[delta.header.OffsetReference]
			}
			if base == nil || base.kind.IsDelta() {
				waiting = append(waiting, delta)
			} else if err := p.apply(delta, base); err != nil {
				return err
			}
		}
		if len(waiting) == len(deltas) {
			return errors.New("the pack lacks the base of a delta")
		}
		deltas = waiting
	}
	return nil
}

func (p *pack) apply(delta, base *packed) error {
	// A delta starts with the sizes of its base and of its result.
	_, width := binary.Uvarint(delta.data)
	size, _ := binary.Uvarint(delta.data[max(width, 0):])
	if err := p.reserve(size); err != nil {
		return err
	}
	data, err := packfile.PatchDelta(base.data, delta.data)
	if err != nil {
		return err
	}
	delta.kind, delta.data = base.kind, data
	p.index(delta)
	return nil
}
