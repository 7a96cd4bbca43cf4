package templates

import (
	"regexp"
	"strings"
)

const masked = "[masked]"

// credentials are known by their form. The first group of each, if it has one, is kept.
var credentials = []*regexp.Regexp{
	regexp.MustCompile(`(?s)-----BEGIN [A-Z ]*PRIVATE KEY-----.*?(?:-----END [A-Z ]*PRIVATE KEY-----|\z)`),
	regexp.MustCompile(`(?:gh[pousr]_|github_pat_|glpat-|xox[abeprs]-|sha256~)[\w.-]{16,}`),
	regexp.MustCompile(`eyJ[\w-]{8,}\.[\w-]{8,}(?:\.[\w-]*)?`),
	regexp.MustCompile(`\b(?:AKIA|ASIA)[0-9A-Z]{16}\b|\bAIza[\w-]{35}`),
	regexp.MustCompile(`(?i)(authorization\\*["']?\s*[:=]\s*\[?\\*["']?(?:bearer|basic|token) +)[\w.~+/=-]+`),
	regexp.MustCompile(`(?i)(\bbearer +)[\w.~+/=-]{16,}`),
	regexp.MustCompile(`(?i)(--(?:password|token) +)[\w.~+/][^\s"']*`),
	regexp.MustCompile(`(?i)(name: *["']?\w*(?:password|token|secret|_key)["']?\s+[-+]? *value: *["']?)[^\s"'${][^\s"']*`),
}

var (
	urlPassword = regexp.MustCompile(`(://[^\s/:@]*:)[^\s/$][^\s/]*@`)
	// The groups of a setting are its key, its separator and its value.
	setting = regexp.MustCompile(`(?i)(passw(?:or)?d|token|secret|(?:api|access|secret|private|account)[_-]?key|client-key-data|\bauth)` +
		`(\\*["']?[ \t]*[:=][ \t]*\\*["']?)` + "([^\\s\"'`\\\\,;&]+)")
	// Kubernetes errors put words and object names after "secret:" and "token:". Those must stay.
	harmless = regexp.MustCompile(`^(?:[$<{[(*=|>].*|true|false|null|[Ss]ecrets?|serviceaccounts)$`)
	wordLike = regexp.MustCompile(`^(?:[A-Z]?[a-z]{1,15}[.:]?|[a-z]+(?:[-./][a-z0-9]{1,15})+:?)$`)
)

// mask hides the credentials in text.
func mask(text string) string {
	for _, credential := range credentials {
		text = credential.ReplaceAllString(text, "${1}"+masked)
	}
	text = urlPassword.ReplaceAllString(text, "${1}"+masked+"@")
	return setting.ReplaceAllStringFunc(text, func(match string) string {
		parts := setting.FindStringSubmatch(match)
		key, separator, value := parts[1], parts[2], parts[3]
		isPassword := strings.HasPrefix(strings.ToLower(key), "pass")
		isAssigned := separator == "=" && !strings.EqualFold(key, "secret")
		if harmless.MatchString(value) || wordLike.MatchString(value) && !isPassword && !isAssigned {
			return match
		}
		return key + separator + masked
	})
}
