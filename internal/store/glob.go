package store

import (
	"context"
	"path"
	"slices"
	"strings"
)

// Glob returns the files that match a pattern, in order of name. Its parts are those of [path.Match], or ** for
// any number of folders. Wildcards pass over names that begin with a dot or an underscore, as Spark's readers do.
func Glob(ctx context.Context, s Store, pattern string) ([]string, error) {
	folder := GlobBase(pattern)
	if !strings.ContainsAny(pattern, wildcards) {
		return nil, nil
	}
	return GlobIn(ctx, s, folder, strings.Split(pattern[len(folder):], "/")...)
}

const wildcards = "*?["

// GlobBase returns the last folder of a pattern before any wildcard, with a slash at its end.
func GlobBase(pattern string) string {
	if at := strings.IndexAny(pattern, wildcards); at >= 0 {
		pattern = pattern[:at]
	}
	return pattern[:strings.LastIndex(pattern, "/")+1]
}

// GlobIn is [Glob] for the parts of a pattern that follow a folder's name.
func GlobIn(ctx context.Context, s Store, folder string, parts ...string) (names []string, err error) {
	if parts[len(parts)-1] == "**" {
		parts = append(slices.Clip(parts), "*")
	}
	err = walk(ctx, s, Join(folder), parts, &names)
	slices.Sort(names)
	return slices.Compact(names), err
}

func walk(ctx context.Context, s Store, folder string, parts []string, names *[]string) error {
	part, rest := parts[0], parts[1:]
	if part == "**" {
		if err := walk(ctx, s, folder, rest, names); err != nil {
			return err
		}
		part, rest = "*", parts
	}
	entries, err := ListIfAny(ctx, s, folder)
	for i := 0; i < len(entries) && err == nil; i++ {
		entry := entries[i]
		matches, _ := path.Match(part, entry.Name) // a malformed pattern can still be a name
		hidden := strings.ContainsAny(entry.Name[:1], "._") && part[0] != entry.Name[0]
		if entry.Folder && entry.Name[0] == '_' && strings.Contains(entry.Name, "=") {
			hidden = false // it is the folder of a column such as _day
		}
		switch {
		case entry.Name != part && (!matches || hidden):
		case entry.Folder && len(rest) > 0:
			err = walk(ctx, s, Join(folder, entry.Name), rest, names)
		case !entry.Folder && len(rest) == 0:
			*names = append(*names, Join(folder, entry.Name))
		}
	}
	return err
}
