package memory

import "testing"

func TestCacheKeepsTheLastUsedWithinItsShare(t *testing.T) {
	budget := &Budget{Limit: 800}
	cache := budget.Cache()
	expect := func(want string) {
		t.Helper()
		got := ""
		for _, key := range "abcd" {
			if cache.Get(key) != nil {
				got += string(key)
			}
		}
		if got != want {
			t.Errorf("it holds %q, not %q", got, want)
		}
	}
	cache.Put('a', true, 40)
	cache.Put('b', true, 40)
	cache.Get('a')
	cache.Put('c', true, 40)
	cache.Put('d', true, 101)
	expect("ac")
	if err := budget.Open().Claim("a statement").Resize(750); err != nil {
		t.Fatal(err)
	}
	expect("c")
}
