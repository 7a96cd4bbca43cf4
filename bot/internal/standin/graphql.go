package standin

import "strings"

type graphQLError struct {
	Type    string `json:"type,omitempty"`
	Message string `json:"message"`
}

// graphQLRefusal has status 200, as all of GraphQL's have.
func graphQLRefusal(kind, message string) reply {
	return ok(map[string][]graphQLError{"errors": {{kind, message}}})
}

type refUpdates struct {
	RepositoryID string
	RefUpdates   []struct {
		Name, BeforeOid, AfterOid string
		Force                     bool
	}
}

// graphQL serves the two mutations that the App needs.
func (g *GitHub) graphQL(c *call) reply {
	t := g.tokens[credential(c.Request)]
	if t == nil {
		return badCredentials()
	}
	want := decode[struct {
		Query     string
		Variables struct {
			ID    string
			Input refUpdates
		}
	}](c)
	for _, repo := range t.repos {
		if strings.Contains(want.Query, "updateRefs(") && repo.ownNodeID() == want.Variables.Input.RepositoryID {
			return repo.updateRefs(t, want.Variables.Input)
		}
		for _, pull := range repo.issues {
			if strings.Contains(want.Query, "convertPullRequestToDraft(") && repo.nodeID(pull) == want.Variables.ID {
				return repo.convertToDraft(pull)
			}
		}
	}
	return graphQLRefusal("NOT_FOUND", "Could not resolve to a node with that global id.")
}

func (r *Repo) convertToDraft(pull *Issue) reply {
	if r.rules.NoDrafts {
		return graphQLRefusal("UNPROCESSABLE", "Draft pull requests are not supported in this repository.")
	}
	pull.Draft = true
	return ok(struct{}{})
}

func (r *Repo) updateRefs(t *token, want refUpdates) reply {
	if !t.allows("contents", true) {
		return graphQLRefusal("FORBIDDEN", "Resource not accessible by integration")
	}
	for _, update := range want.RefUpdates {
		old := r.resolve(update.Name)
		if update.BeforeOid != "" && update.BeforeOid != old { // GitHub words this as it does a fault of its own
			return graphQLRefusal("", "Something went wrong while executing your query.")
		}
		if !update.Force && len(r.commitsBetween(update.AfterOid, old)) > 0 {
			return graphQLRefusal("", "rejecting non-fast-forward update")
		}
		check(r.moveRef(update.Name, update.AfterOid, old))
		r.raise("push", t.login, payload{Ref: update.Name})
	}
	return ok(struct{}{})
}
