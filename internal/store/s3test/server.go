// Package s3test is an S3 server for tests and benchmarks, and a front that watches, slows and breaks requests.
//
//	server := s3test.Serve(t, folder)
//	db, err := sql.Open("hudi", server.DSN("lake")) // the tables in folder/lake
//	server.SetDelay(30 * time.Millisecond)
package s3test

import (
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"strings"
	"sync"
	"testing"
)

// The one bucket, and the credentials that [Isolate] puts in the environment.
const (
	Bucket       = "bucket"
	AccessKey    = "TESTACCESSKEY4711"
	SecretKey    = "test/secret+key/4711"
	SessionToken = "test-session-token-4711"
)

// Isolate leaves AWS's SDK, here and in child processes, with static keys and nowhere else to look for any.
var Isolate = sync.OnceFunc(func() {
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "AWS_") {
			_ = os.Unsetenv(name)
		}
	}
	for name, value := range map[string]string{
		"AWS_ACCESS_KEY_ID": AccessKey, "AWS_SECRET_ACCESS_KEY": SecretKey, "AWS_EC2_METADATA_DISABLED": "true",
		"AWS_CONFIG_FILE": os.DevNull, "AWS_SHARED_CREDENTIALS_FILE": os.DevNull,
	} {
		_ = os.Setenv(name, value)
	}
})

// A Server listens on loopback until its test ends.
type Server struct {
	*Front
	URL string
}

// Serve serves a folder as [Bucket].
func Serve(t testing.TB, folder string) *Server { return ServeHandler(t, NewFolder(folder)) }

// Proxy puts a front before another server on loopback.
func Proxy(t testing.TB, endpoint string) *Server {
	target, err := url.Parse(endpoint)
	if err != nil {
		t.Fatal(err)
	}
	transport := &http.Transport{MaxIdleConnsPerHost: 128, DisableCompression: true}
	t.Cleanup(transport.CloseIdleConnections)
	return ServeHandler(t, &httputil.ReverseProxy{
		Transport: transport,
		// The signature covers the host and the query as they were sent.
		Rewrite: func(r *httputil.ProxyRequest) {
			r.Out.URL.Scheme, r.Out.URL.Host, r.Out.URL.RawQuery = target.Scheme, target.Host, r.In.URL.RawQuery
		},
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, _ error) { w.WriteHeader(http.StatusBadGateway) },
	})
}

// ServeHandler puts a front before any handler.
func ServeHandler(t testing.TB, next http.Handler) *Server {
	Isolate()
	front := &Front{next: next, closing: make(chan struct{})}
	server := httptest.NewServer(front)
	t.Cleanup(func() {
		close(front.closing)
		server.Close()
	})
	return &Server{front, server.URL}
}

// DSN returns the DSN of a folder of the bucket. More settings may follow it, each after an &.
func (s *Server) DSN(folder string) string {
	return "s3://" + Bucket + "/" + folder + "?s3.endpoint=" + s.URL
}
