// SPDX-License-Identifier: GPL-2.0

package main

import (
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"
)

const (
	// Each walks the page tables of every governed process. Two allow a pair of Prometheus servers.
	maxScrapes  = 2
	readTimeout = 10 * time.Second
	// Longer than the usual intervals between scrapes
	idleTimeout = 2 * time.Minute
)

func newServer(p *plugin) *http.Server {
	registry := prometheus.NewRegistry()
	registry.MustRegister(p.loader.loads, p.loader.warned, collector{p})

	mux := http.NewServeMux()
	mux.Handle("GET /metrics", promhttp.HandlerFor(registry, promhttp.HandlerOpts{MaxRequestsInFlight: maxScrapes}))
	mux.HandleFunc("GET /ready", func(response http.ResponseWriter, _ *http.Request) {
		if !p.connected.Load() {
			http.Error(response, "no connection to the runtime", http.StatusServiceUnavailable)
		}
	})
	return &http.Server{
		Handler:      mux,
		ReadTimeout:  readTimeout,
		WriteTimeout: commandTimeout + readTimeout,
		IdleTimeout:  idleTimeout,
	}
}
