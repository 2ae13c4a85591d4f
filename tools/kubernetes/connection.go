// SPDX-License-Identifier: GPL-2.0

package main

import (
	"context"
	"errors"
	"time"

	"github.com/containerd/nri/pkg/stub"
)

const (
	pluginName = "cbmm"
	// Runtimes call plugins in the order of this. Ours depends on no other.
	pluginIndex      = "50"
	reconnectDelay   = time.Second
	handshakeTimeout = time.Minute
)

// stayConnected serves the runtime until ctx ends. It reconnects by itself, since an exit
// would lose the counts, and the kubelet's back-off would leave new pods without profiles.
func stayConnected(ctx context.Context, p *plugin, socket string) {
	lastCause := ""
	for {
		err := serveRuntime(ctx, p, socket)
		wasConnected := p.connected.Swap(false)
		if ctx.Err() != nil {
			return
		}
		if wasConnected || err.Error() != lastCause {
			p.log.Warn("no connection to the runtime; trying again", "socket", socket, "error", err)
		}
		lastCause = err.Error()
		time.Sleep(reconnectDelay)
	}
}

// serveRuntime returns why the connection ended, or could not be made.
func serveRuntime(ctx context.Context, p *plugin, socket string) error {
	ctx, closed := context.WithCancelCause(ctx)
	defer closed(nil)

	connection, err := stub.New(p,
		stub.WithLogger(libraryLog{p.log}),
		stub.WithPluginName(pluginName),
		stub.WithPluginIdx(pluginIndex),
		stub.WithSocketPath(socket),
		stub.WithOnClose(func() { closed(errors.New("the runtime closed the connection")) }))
	if err != nil {
		return err
	}
	// Run never returns if the runtime goes away between registering and configuring us.
	handshake := time.AfterFunc(handshakeTimeout, func() {
		if !p.connected.Load() {
			closed(errors.New("the runtime did not finish the handshake"))
		}
	})
	defer handshake.Stop()
	go func() { closed(connection.Run(ctx)) }()
	<-ctx.Done()
	return context.Cause(ctx)
}
