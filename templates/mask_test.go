package templates

import (
	"strings"
	"testing"
)

func TestCredentialsAreMasked(t *testing.T) {
	// Made up, and joined here so that no scanner takes them for real ones.
	filler := strings.Repeat("aB3", 12)
	for text, want := range map[string]string{
		"using ghs_1_" + filler + ".x-y now":                    "using [masked] now",
		"oc login sha256~" + filler:                             "oc login [masked]",
		"jwt eyJ" + filler + ".eyJ" + filler + "." + filler:     "jwt [masked]",
		"id AKIA" + strings.Repeat("A1", 8):                     "id [masked]",
		`-H "Authorization: Basic dTpw"`:                        `-H "Authorization: Basic [masked]"`,
		"postgres://app:p@ss@db:5432/x":                         "postgres://app:[masked]@db:5432/x",
		"login --password hunter2 --user x":                     "login --password [masked] --user x",
		"DB_PASSWORD=letmein next":                              "DB_PASSWORD=[masked] next",
		"?access_token=abc&page=2":                              "?access_token=[masked]&page=2",
		`{\"password\":\"two, words\",\"user\":\"u\"}`:          `{\"password\":\"[masked]\",\"user\":\"u\"}`,
		"clientSecret: 'Zx81k2'":                                "clientSecret: '[masked]'",
		" - name: API_TOKEN\n   value: abc\n":                   " - name: API_TOKEN\n   value: [masked]\n",
		"a -----BEGIN EC PRIVATE" + " KEY-----\nMHc\ncut short": "a [masked]",
	} {
		if got := mask(text); got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}

func TestWordsAboutSecretsAreNotMasked(t *testing.T) {
	for _, text := range []string{
		`failed to get secret: secrets "webhook-cert" is forbidden: User "system:serviceaccount:onepassword:operator2" cannot get resource "secrets"`,
		`error reading password: secrets "db" is forbidden`,
		`User "system:serviceaccount:auth:k8s2" cannot create resource "serviceaccounts/token"`,
		`creating token: Unauthorized secret="tools/tls-v2"`,
		"automountServiceAccountToken: false\nsecretName: tls1\npassword: {{ .Values.password }}\ntoken: ${{ secrets.TOKEN }}",
		"token := read()\nhttps://x:${TOKEN}@host/repo https://host:6443/apis",
	} {
		if got := mask(text); got != text {
			t.Errorf("got %q, want %q", got, text)
		}
	}
}
