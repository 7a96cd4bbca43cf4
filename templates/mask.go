package templates

import (
	"regexp"
	"strings"
)

const masked = "[masked]"

// credentials are known by their form. The first group of each, if it has one, is kept.
var credentials = []pattern{
	newPattern(`(?s)-----BEGIN [A-Z ]*PRIVATE KEY-----.*?(?:-----END [A-Z ]*PRIVATE KEY-----|\z)`, "private key"),
	newPattern(`(?:gh[pousr]_|github_pat_|glpat-|xox[abeprs]-|sha256~)[\w.-]{16,}`, "gh", "github_pat_", "glpat-", "xox", "sha256~"),
	newPattern(`eyJ[\w-]{8,}\.[\w-]{8,}(?:\.[\w-]*)?`, "eyj"),
	newPattern(`\b(?:AKIA|ASIA)[0-9A-Z]{16}\b|\bAIza[\w-]{35}`, "akia", "asia", "aiza"),
	newPattern(`(?i)(authorization\\*["']?\s*[:=]\s*\[?\\*["']?(?:bearer|basic|token) +)[\w.~+/=-]+`, "authorization"),
	newPattern(`(?i)(\bbearer +)[\w.~+/=-]{16,}`, "bearer"),
	newPattern(`(?i)(--(?:password|token) +)[\w.~+/][^\s"']*`, "--password", "--token"),
	newPattern(`(?i)(name: *["']?\w*(?:password|token|secret|_key)["']?\s+[-+]? *value: *["']?)[^\s"'${][^\s"']*`, "value:"),
}

var (
	urlPassword = newPattern(`(://[^\s/:@]*:)[^\s/$][^\s/]*@`, "://")
	// The groups of a setting are its key, its separator, and its value with any opening quote.
	setting = newPattern(`(?i)(passw(?:or)?d|token|secret|(?:api|access|secret|private|account)[_-]?key|client-key-data|\bauth)`+
		`(\\*["']?[ \t]*[:=][ \t]*)(\\*"[^\s"\\][^"\\\n]*|'[^\s'][^'\n]*|[^\s"'\x60\\,&]+)`,
		"passw", "token", "secret", "key", "auth")
	// Kubernetes errors put words and object names after "secret:" and "token:". Those must stay.
	harmless = regexp.MustCompile(`^(?:[$<{[(*=|>].*|true|false|null|[Ss]ecrets?|serviceaccounts)$`)
	wordLike = regexp.MustCompile(`^(?:[A-Z]?[a-z]{1,15}[.:]?|[a-z]+(?:[-./][a-z0-9]{1,15})+:?)$`)
)

// mask hides the credentials in text.
func mask(text string) string {
	for _, credential := range credentials {
		text = credential.replace(text, "${1}"+masked)
	}
	text = urlPassword.replace(text, "${1}"+masked+"@")
	if !setting.mayMatch(text) {
		return text
	}
	return setting.compiled().ReplaceAllStringFunc(text, func(match string) string {
		parts := setting.compiled().FindStringSubmatch(match)
		key, separator, value := parts[1], parts[2], strings.TrimLeft(parts[3], `\"'`)
		if separator == ":" && value == parts[3] {
			return match // a part of a name, as in system:serviceaccount:auth:manager
		}
		isPassword := strings.HasPrefix(strings.ToLower(key), "pass")
		isAssigned := separator == "=" && !strings.EqualFold(key, "secret")
		if harmless.MatchString(value) || wordLike.MatchString(value) && !isPassword && !isAssigned {
			return match
		}
		return strings.TrimSuffix(match, value) + masked
	})
}
