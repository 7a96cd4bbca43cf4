package gocode

import (
	"go/types"
	"regexp"
	"slices"
	"strings"
)

// APIVersion matches an import path that ends in an API's version.
var APIVersion = regexp.MustCompile(`(^|/)v\d+((alpha|beta)\d*)?$`)

// HasObjectType reports whether the value's own type says which Go type of Kubernetes object it is.
// An opaque type that is no pointer may be an interface.
func (v Value) HasObjectType() bool {
	t := v.Type()
	if NamedOf(t) == nil || isMetadata(NameOf(t).Name) {
		return false
	}
	_, isPointer := types.Unalias(t).(*types.Pointer)
	return IsConcrete(t) || IsOpaque(t) && (isPointer || v.Literal() != nil || APIVersion.MatchString(NameOf(t).Package))
}

// ObjectTypes lists the types of a source: its own, that of an opaque list's items, or those that
// a type parameter stands for in new(T), T{} and var x T.
func (v Value) ObjectTypes() []Name {
	t := v.Type()
	switch {
	case v.HasObjectType():
		return []Name{NameOf(t)}
	case slices.Equal(v.Part(), []string{"Items", Element}) && v.Whole().HasObjectType():
		list := NameOf(v.Whole().Type())
		return []Name{{list.Package, strings.TrimSuffix(list.Name, "List")}}
	case t == nil || NamedOf(t) != nil:
		return nil
	}
	var names []Name
	for _, argument := range v.frame.typeArguments(t, 0) {
		if NamedOf(argument) != nil && !types.IsInterface(argument) {
			names = append(names, NameOf(argument))
		}
	}
	return names
}
