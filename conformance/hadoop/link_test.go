package hadoop

import (
	"bytes"
	"os/exec"
	"testing"
)

func TestOnlyTheCommandLinksTheClient(t *testing.T) {
	for folder, want := range map[string]bool{"../../cmd/hudisql": true, "../../driver": false} {
		linked, err := exec.CommandContext(t.Context(), "go", "list", "-deps", folder).Output()
		for _, library := range []string{"colinmarc/hdfs", "jcmturner/gokrb5", "google.golang.org/protobuf"} {
			if got := bytes.Contains(linked, []byte(library)); err != nil || got != want {
				t.Errorf("%s links %s: %v, %v; want %v", folder, library, got, err, want)
			}
		}
	}
}
