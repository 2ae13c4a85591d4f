// SPDX-License-Identifier: GPL-2.0

// Command cbmm-nri is an NRI plugin that gives each container the profile that its pod's
// annotations name. See docs/kubernetes.md.
package main

import (
	"context"
	"flag"
	"fmt"
	"log/slog"
	"net"
	"os"
	"os/signal"
	"syscall"

	"github.com/containerd/nri/pkg/api"
)

func main() {
	socket := flag.String("socket", api.DefaultSocketPath, "the runtime's NRI `socket`")
	listen := flag.String("listen", ":9847", "the `address` for /metrics and /ready")
	command := flag.String("cbmm", "/usr/bin/cbmm", "the `path` of the cbmm command")
	profiles := flag.String("profiles", "/etc/cbmm/profiles", "the `directory` of the administrator's profiles")
	presets := flag.String("presets", "/usr/share/cbmm/profiles", "the `directory` of the presets")
	flag.Parse()
	if flag.NArg() > 0 {
		fmt.Fprintf(os.Stderr, "cbmm-nri takes only options, not %q\n", flag.Arg(0))
		flag.Usage()
		os.Exit(2)
	}

	log := slog.New(slog.NewTextHandler(os.Stderr, nil))
	listener, err := net.Listen("tcp", *listen)
	if err != nil {
		log.Error("cannot serve metrics", "error", err)
		os.Exit(1)
	}

	p := newPlugin(log, cbmmCommand(*command), profileDirectories{*profiles, *presets}, cgroupMount)
	go func() {
		log.Error("cannot serve metrics", "error", newServer(p).Serve(listener))
		os.Exit(1)
	}()

	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGINT, syscall.SIGTERM)
	defer stop()
	stayConnected(ctx, p, *socket)
}
