package gocode

import "slices"

const (
	mostCallerLevels = 6
	mostCallerChains = 400
)

// A probe notes whether a trace needs to know who called one function.
type probe struct {
	root    *frame
	touched bool
}

// stopsAt reports whether a trace should end at a parameter, as it will be run again for each caller.
func (p *probe) stopsAt(bound *frame, given parameter) bool {
	if p == nil || bound != p.root || given.owner != bound.owner {
		return false
	}
	p.touched = true
	return true
}

// suspendProbe is for work whose answer holds for every caller. It returns the function that resumes.
func (s *Scope) suspendProbe() func() {
	suspended := s.probe
	s.probe = nil
	return func() { s.probe = suspended }
}

// PerCall reads a value once for each chain of callers that the answer depends on, so that one
// caller's arguments are not mixed with another's. Read may also be run for answers that are thrown
// away, so it must have no effect. Past a limit, all remaining callers are taken together.
func PerCall[T any](v Value, read func(Value) T) []T {
	scope := v.Scope()
	defer scope.suspendProbe()()
	var answers []T
	chains := [][]*frame{nil} // each lists the entries from v's function outwards
	for next := 0; next < len(chains); next++ {
		chain := chains[next]
		called, root := v.inChain(chain)
		if called.IsRuledOut() {
			continue
		}
		scope.probe = &probe{root: root}
		answer := read(called)
		touched := scope.probe.touched
		if scope.probe = nil; !touched {
			answers = append(answers, answer)
			continue
		}
		entries := scope.entries(root.fn, root.owner)
		if len(entries) == 0 || len(chain) == mostCallerLevels || len(chains)+len(entries) > mostCallerChains {
			answers = append(answers, read(called))
			continue
		}
		for _, entered := range entries {
			if !slices.Contains(chain, entered) {
				chains = append(chains, append(slices.Clone(chain), entered))
			}
		}
	}
	return answers
}

// inChain returns the value as the chain of calls reaches it, and the outermost frame.
func (v Value) inChain(chain []*frame) (Value, *frame) {
	scope := v.Scope()
	if len(chain) == 0 {
		return v, scope.root(v.Func())
	}
	root := scope.root(chain[len(chain)-1].call.Func())
	current := root
	for _, entered := range slices.Backward(chain) {
		call, receiver := entered.call, entered.receiver
		if receiver.frame == call.frame {
			receiver.frame = current
		}
		call.frame = current
		current = scope.enter(entered.fn, call, receiver)
	}
	v.frame = current
	return v, root
}

// Stack returns the value, and then each call that is known to lead to it, the outermost last.
func (v Value) Stack() []Value {
	var stack []Value
	for ; v.Exists(); v = v.frame.call {
		stack = append(stack, v)
	}
	return stack
}
