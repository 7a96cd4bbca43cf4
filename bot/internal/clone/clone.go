// Package clone fetches one commit over git's HTTP protocol, at depth 1, and serves its files from
// memory. Nothing is checked out, so no link can lead out of the tree.
package clone

import (
	"context"
	"errors"
	"fmt"
	"net/http"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp/capability"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp/sideband"
	"github.com/go-git/go-git/v5/plumbing/transport"
	githttp "github.com/go-git/go-git/v5/plumbing/transport/http"

	"github.com/fixperms/fixperms/bot/internal/memory"
	"github.com/fixperms/fixperms/bot/internal/retry"
)

// ErrNoRef says that the repository has no such branch or reference.
var ErrNoRef = errors.New("no such branch")

// Limits bound the memory that one commit may take.
type Limits struct {
	// Bytes counts the files uncompressed.
	Bytes int64
	// Files counts folders too.
	Files int
}

// DefaultLimits are well above the largest operator repositories.
var DefaultLimits = Limits{Bytes: 1 << 30, Files: 500_000}

// A Remote is a repository on a server. Its client brings the credentials.
type Remote struct {
	URL    string
	Client *http.Client
	Limits Limits
	// Memory is charged for all that is fetched.
	Memory *memory.Lease
}

// Branch fetches the head of a branch.
func (r Remote) Branch(ctx context.Context, name string) (*Snapshot, error) {
	return r.Fetch(ctx, "refs/heads/"+name)
}

// Fetch fetches the commit that a full reference names, or one by its hash, which GitHub allows.
func (r Remote) Fetch(ctx context.Context, ref string) (*Snapshot, error) {
	snapshot, err := r.fetch(ctx, ref)
	if err != nil {
		return nil, fmt.Errorf("cloning `%s`: %w", plumbing.ReferenceName(ref).Short(), classify(err))
	}
	return snapshot, nil
}

func (r Remote) fetch(ctx context.Context, ref string) (*Snapshot, error) {
	if err := r.Memory.Begin(ctx); err != nil {
		return nil, err
	}
	endpoint, err := transport.NewEndpoint(r.URL)
	if err != nil {
		return nil, retry.Final(err)
	}
	session, err := githttp.NewClient(r.Client).NewUploadPackSession(endpoint, nil)
	if err != nil {
		return nil, err
	}
	advertised, err := session.AdvertisedReferencesContext(ctx)
	if err != nil {
		return nil, err
	}
	commit, found := advertised.References[ref]
	if plumbing.IsHash(ref) {
		commit = plumbing.NewHash(ref)
	} else if !found {
		return nil, retry.Final(ErrNoRef)
	}

	request := packp.NewUploadPackRequest()
	request.Wants, request.Depth = []plumbing.Hash{commit}, packp.DepthCommits(1)
	for _, wanted := range []capability.Capability{capability.Shallow, capability.OFSDelta, capability.Sideband64k, capability.NoProgress} {
		if err := request.Capabilities.Set(wanted); err != nil {
			return nil, err
		}
	}
	response, err := session.UploadPack(ctx, request)
	if err != nil {
		return nil, err
	}
	defer response.Close()
	objects, err := readPack(sideband.NewDemuxer(sideband.Sideband64k, response), r.Limits, r.Memory)
	if err != nil {
		return nil, err
	}
	return newSnapshot(objects, commit, r.Limits)
}

// classify digs out the error that go-git hides, and marks those that will not pass.
func classify(err error) error {
	if hidden, found := errors.AsType[*plumbing.UnexpectedError](err); found {
		return hidden.Err
	}
	switch {
	case errors.Is(err, transport.ErrEmptyRemoteRepository):
		return retry.Final(ErrNoRef)
	case errors.Is(err, transport.ErrRepositoryNotFound), errors.Is(err, transport.ErrAuthorizationFailed):
		return retry.Final(err)
	}
	return err
}
