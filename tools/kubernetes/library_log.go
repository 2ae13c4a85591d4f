// SPDX-License-Identifier: GPL-2.0

package main

import (
	"context"
	"fmt"
	"log/slog"
)

// libraryLog passes on the NRI library's complaints, but not its account of each attempt to connect.
type libraryLog struct {
	log *slog.Logger
}

func (libraryLog) Debugf(context.Context, string, ...any) {}

func (libraryLog) Infof(context.Context, string, ...any) {}

func (l libraryLog) Warnf(_ context.Context, format string, arguments ...any) {
	l.log.Warn(fmt.Sprintf(format, arguments...))
}

func (l libraryLog) Errorf(_ context.Context, format string, arguments ...any) {
	l.log.Error(fmt.Sprintf(format, arguments...))
}
