package sqlerr

import "testing"

func TestHidePasswords(t *testing.T) {
	for text, want := range map[string]string{
		"FROM `s3://key:ab/c+é@bucket/t` x": "FROM `s3://key:******@bucket/t` x",
		"http://u:1234@host:9000":           "http://u:****@host:9000",
		"hdfs://node:8020/a@b":              "hdfs://node:8020/a@b",
		"'s3://bucket/12:30', 'a@b'":        "'s3://bucket/12:30', 'a@b'",
	} {
		if got := HidePasswords(text); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
