//go:build integration

package apiserver

import (
	"strings"
	"testing"
)

func TestARoleLiftsADenial(t *testing.T) {
	admin := Shared(t)
	account := admin.As("system:serviceaccount:default:reader")
	const denial = `User "system:serviceaccount:default:reader" cannot list resource "pods"`
	if _, err := account.Kubectl("", "get", "pods"); err == nil || !strings.Contains(err.Error(), denial) {
		t.Fatalf("got %v, want the server's denial", err)
	}
	admin.Must(t, "", "create", "role", "reader", "--verb=list", "--resource=pods")
	admin.Must(t, "", "create", "rolebinding", "reader", "--role=reader", "--serviceaccount=default:reader")
	account.Eventually(t, "", "get", "pods")
}

func TestAFreshServerEndsWithItsTest(t *testing.T) {
	var fresh Client
	t.Run("while it runs", func(t *testing.T) {
		fresh = Fresh(t)
		fresh.Must(t, "apiVersion: v1\nkind: Namespace\nmetadata: {name: apart}", "create", "-f", "-")
		if _, err := Shared(t).Kubectl("", "get", "namespace", "apart"); err == nil {
			t.Error("the shared server has the fresh one's namespace")
		}
	})
	if _, err := fresh.Kubectl("", "get", "namespaces"); err == nil {
		t.Error("the server outlived its test")
	}
}
