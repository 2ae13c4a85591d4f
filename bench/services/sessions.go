// SPDX-License-Identifier: GPL-2.0

// A store of sessions, under Go's collector at its defaults. Its requests come
// from within, with no pause: first those that load it, then those that read
// sessions at random and renew a few.
package main

import (
	"flag"
	"fmt"
	"log"
	"math/rand"
	"sort"
	"time"
)

const (
	loadsPerRequest = 64
	readsPerRequest = 256
	renewOneIn      = 32
)

type cart struct {
	owner uint64
	items [55]uint64
}

type session struct {
	cart  *cart
	reads uint64
	token [48]byte
}

type store map[uint64]*session

func (sessions store) renew(user uint64) {
	sessions[user] = &session{cart: &cart{owner: user}}
}

func (sessions store) load() {
	for i := 0; i < loadsPerRequest; i++ {
		sessions.renew(uint64(len(sessions)))
	}
}

func (sessions store) serve(random *rand.Rand) {
	for i := 0; i < readsPerRequest; i++ {
		user := random.Uint64() % uint64(len(sessions))
		found := sessions[user]
		if found.cart.owner != user {
			log.Fatalf("user %d has another's cart", user)
		}
		found.reads++
		if i%renewOneIn == 0 {
			sessions.renew(user)
		}
	}
}

func main() {
	loads := flag.Int("loads", 1, "requests that load sessions")
	serves := flag.Int("serves", 1, "requests that read them")
	flag.Parse()

	sessions, random := store{}, rand.New(rand.NewSource(1))
	took := make([]time.Duration, *loads+*serves)
	began := time.Now()
	for request := range took {
		start := time.Since(began)
		if request < *loads {
			sessions.load()
		} else {
			sessions.serve(random)
		}
		took[request] = time.Since(began) - start
	}

	var fill time.Duration
	for _, each := range took[:*loads] {
		fill += each
	}
	sort.Slice(took, func(a, b int) bool { return took[a] < took[b] })
	last := len(took) - 1
	fmt.Printf("fill_ns=%d request_p50_ns=%d request_p999_ns=%d request_worst_ns=%d\n",
		fill, took[last/2], took[last*999/1000], took[last])
}
