// Package labels narrows label selectors so broad that they catch other pods than their own.
package labels

import (
	"path"
	"slices"

	"github.com/fixperms/fixperms/fixers/internal/fixer"
	"github.com/fixperms/fixperms/fixers/internal/install"
	"github.com/fixperms/fixperms/fixers/internal/report"
)

// Recognize finds the errors that such a selector causes.
func Recognize(r *report.Report) []fixer.Failure {
	return slices.Concat(wrongCertificates(r), refusedCalls(r), overlappingBudgets(r))
}

// scaffoldLabels are how a manifest spells the labels that kubebuilder and operator-sdk write.
var scaffoldLabels = []string{" control-plane: ", `"control-plane":`, "{control-plane: ", ": controller-manager"}

// mostInstalls is how many installs are rendered with no evidence from their path.
const mostInstalls = 8

// candidates returns the live installs that hold any of the needles. Of many, as in a collection
// of charts, it keeps the charts that the name or the hint points to.
func candidates(env fixer.Env, name string, needles ...string) []*install.Install {
	installs := slices.DeleteFunc(env.Repo.Live(), func(in *install.Install) bool { return !in.Mentions(needles...) })
	if len(installs) <= mostInstalls {
		return installs
	}
	return slices.DeleteFunc(installs, func(in *install.Install) bool {
		return in.HasValues && !mentions(name, stem(path.Base(in.Path))) && !isHinted(env, in) && !in.Mentions(scaffoldLabels...)
	})
}

func isHinted(env fixer.Env, in *install.Install) bool {
	return env.Hints.Install != "" && in.Within(env.Hints.Install)
}

// ofProduct keeps the selections of the hinted product, else of the one that a name in the cluster
// holds. Where one product's name holds another's, the longer wins.
func ofProduct(env fixer.Env, all []selection, name string) []selection {
	var products []string
	for _, s := range all {
		switch product := s.product(); {
		case env.Hints.Install != "":
			if isHinted(env, s.in) {
				products = append(products, product)
			}
		case s.name == name:
			products = append(products, product)
		case mentions(name, product) && !slices.ContainsFunc(all, func(other selection) bool {
			return other.name == name || len(other.product()) > len(product) && mentions(name, other.product())
		}):
			products = append(products, product)
		}
	}
	return slices.DeleteFunc(slices.Clone(all), func(s selection) bool { return !slices.Contains(products, s.product()) })
}

func tooBroad(s selection) string {
	return s.String() + " (" + s.place() + ") selects by " + s.written() + " alone, which other operators use too."
}
