package storetest

import (
	"path/filepath"
	"testing"

	"github.com/hudisql/hudisql/internal/store"
)

func TestMemory(t *testing.T) {
	memory := new(store.Memory)
	Run(t, Subject{Store: memory, Rival: memory, Folder: "/lake"})
}

func TestLocal(t *testing.T) {
	// The rival syncs, and does a share of the writing that is small enough to afford it.
	Run(t, Subject{Store: store.Local{Unsynced: true}, Rival: store.Local{}, Folder: filepath.ToSlash(t.TempDir())})
}
