package operand

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// Facts lists all that is known of the pod's spec, as sorted lines such as
// "Containers[web].SecurityContext.RunAsUser=1000". Items go by their names, and a repeat of one has " again" after it.
func (p *Pod) Facts() []string {
	facts := map[string]bool{}
	addFacts(facts, "", p.Spec)
	return slices.Sorted(maps.Keys(facts))
}

func addFacts(facts map[string]bool, path string, v *Value) {
	for _, option := range v.Options() {
		switch option.Form {
		case Struct:
			if len(option.Fields) == 0 && option.Rest == nil {
				facts[path+"={}"] = true
			}
			for name, field := range option.Fields {
				addFacts(facts, strings.TrimPrefix(path+"."+name, "."), field.Value)
			}
		case List:
			if option.Rest != nil {
				addFacts(facts, path, option.Rest)
			}
			seen := map[string]int{}
			for i, item := range option.Items {
				key := strconv.Itoa(i)
				if name := item.Value.Get("Name"); item.Value.May(Struct) && name.Form != Unset {
					key = name.Text()
				}
				if seen[key]++; seen[key] > 1 {
					key += " again"
				}
				addFacts(facts, path+"["+key+"]", item.Value)
			}
		case Constant:
			facts[path+"="+option.text()] = true
		case Input, Override:
			facts[path+" is the user's"] = true
		}
	}
}

// fingerprint is equal for two sightings of one pod.
func (p *Pod) fingerprint() string {
	var places []string
	for _, c := range p.Containers {
		places = append(places, c.Origin.Place().String())
	}
	return fmt.Sprint(p.Kind, p.Name, places, p.Facts())
}
