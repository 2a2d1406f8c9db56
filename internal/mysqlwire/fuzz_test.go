package mysqlwire

import (
	"bytes"
	"errors"
	"testing"

	"github.com/hudisql/hudisql/internal/sqlerr"
)

// FuzzReadPacket holds that what is read is within the limit, and is framed again as it came.
func FuzzReadPacket(f *testing.F) {
	for _, seed := range []string{"", "\x00\x00\x00\x00", "\x01\x00\x00\x00\x0e\x01", "\x02\x00\x00\x00a", "\x01\x00\x00\x07a", "\xff\xff\xff\x00a"} {
		f.Add([]byte(seed), 100)
	}
	f.Fuzz(func(t *testing.T, input []byte, limit int) {
		packet, next, err := readPacket(bytes.NewReader(input), 0, limit)
		if err != nil {
			return
		}
		if framed, after := appendPacket(nil, packet, 0); len(packet) > limit || after != next || !bytes.HasPrefix(input, framed) {
			t.Errorf("read %q, which is framed as %q", packet, framed)
		}
	})
}

func FuzzDecodeParameters(f *testing.F) {
	for _, c := range encodedArguments {
		f.Add(append([]byte{0, 1}, c.encoded...), uint8(1))
	}
	f.Fuzz(func(t *testing.T, input []byte, count uint8) {
		ps := &parameters{count: int(count), long: map[int][]byte{2: []byte("long")}}
		// The second execution may rely on the types of the first.
		for _, packet := range [][]byte{input, input[len(input)/2:]} {
			args, err := ps.decode(&payload{rest: packet})
			if err == nil && len(args) != ps.count || err != nil && !errors.Is(err, errMalformed) && sqlerr.CodeOf(err) == sqlerr.Internal {
				t.Errorf("got %v, %v", args, err)
			}
		}
	})
}

func FuzzDecodeLogin(f *testing.F) {
	f.Add(loginPacket(nativePlugin, []byte("proof")))
	f.Fuzz(func(t *testing.T, input []byte) {
		if l, capabilities, err := decodeLogin(input); err == nil && (capabilities&^offered != 0 || !bytes.Contains(input, l.proof)) {
			t.Errorf("got %+v and %#x", l, capabilities)
		}
	})
}
