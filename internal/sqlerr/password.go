package sqlerr

import (
	"regexp"
	"strings"
	"unicode/utf8"
)

// A URL's user and password. A secret key may hold slashes, but digits before one are a port.
var urlPassword = regexp.MustCompile("(://[^/:@\\s]*:)((?:\\d*[^/\\d@\\s][^@\\s'\"`]*)|\\d+)@")

// HidePasswords puts a star for each character of a URL's password, so the places in a text stay as they are.
func HidePasswords(text string) string {
	return urlPassword.ReplaceAllStringFunc(text, func(match string) string {
		parts := urlPassword.FindStringSubmatch(match)
		return parts[1] + strings.Repeat("*", utf8.RuneCountInString(parts[2])) + "@"
	})
}
