// SPDX-License-Identifier: GPL-2.0
/*
 * Loads a cache through its usual client library, then reads and overwrites at
 * random, and times every request. Redis takes a snapshot in the second part.
 *
 * It shares the server's CPU, and so pauses now and then to leave some idle time.
 */
#include <hiredis/hiredis.h>
#include <inttypes.h>
#include <libmemcached/memcached.h>
#include <string.h>

#include "common.h"

#define SHORTEST_VALUE	4096
#define LONGEST_VALUE	(7 * SHORTEST_VALUE)
#define BURST		16
#define PAUSE_NS	NSEC_PER_MSEC

struct cache {
	const char *name;
	unsigned int write_percent;
	void (*connect)(const char *socket);
	void (*set)(const char *key, const char *value, size_t length);
	bool (*holds)(const char *key, const char *value, size_t length);
	void (*loaded)(void);
};

static redisContext *redis;
static memcached_st *memcache;

static void redis_connect(const char *socket)
{
	redis = redisConnectUnix(socket);
	if (!redis || redis->err)
		errx(1, "cannot connect to %s", socket);
}

static redisReply *checked(redisReply *reply)
{
	if (!reply || reply->type == REDIS_REPLY_ERROR)
		errx(1, "Redis: %s", reply ? reply->str : redis->errstr);
	return reply;
}

static void redis_set(const char *key, const char *value, size_t length)
{
	freeReplyObject(checked(redisCommand(redis, "SET %s %b", key, value, length)));
}

static bool redis_holds(const char *key, const char *value, size_t length)
{
	redisReply *reply = checked(redisCommand(redis, "GET %s", key));
	bool same = reply->len == length && !memcmp(reply->str, value, length);

	freeReplyObject(reply);
	return same;
}

static void redis_snapshot(void)
{
	freeReplyObject(checked(redisCommand(redis, "BGSAVE")));
}

static void check(memcached_return_t result)
{
	if (result != MEMCACHED_SUCCESS)
		errx(1, "memcached: %s", memcached_strerror(memcache, result));
}

static void memcache_connect(const char *socket)
{
	memcache = memcached_create(NULL);
	check(memcached_server_add_unix_socket(memcache, socket));
}

static void memcache_set(const char *key, const char *value, size_t length)
{
	check(memcached_set(memcache, key, strlen(key), value, length, 0, 0));
}

static bool memcache_holds(const char *key, const char *value, size_t length)
{
	memcached_return_t result;
	size_t found_length;
	char *found = memcached_get(memcache, key, strlen(key), &found_length, NULL, &result);
	bool same;

	check(result);
	same = found_length == length && !memcmp(found, value, length);
	free(found);
	return same;
}

/* The shares of writes are the CBMM paper's. */
static const struct cache caches[] = {
	{ "redis", 50, redis_connect, redis_set, redis_holds, redis_snapshot },
	{ "memcached", 1, memcache_connect, memcache_set, memcache_holds, NULL },
};

/* Returns how long the request took. A key's value follows from its number. */
static uint64_t request(const struct cache *cache, size_t number, bool write)
{
	size_t length = SHORTEST_VALUE + number * 7919 % (LONGEST_VALUE - SHORTEST_VALUE);
	static char text[LONGEST_VALUE + 256];
	const char *value = text + number % 256;
	uint64_t start;
	char key[32];

	if (!text[0])
		for (size_t i = 0; i < sizeof(text); i++)
			text[i] = 'a' + lrand48() % 26;
	snprintf(key, sizeof(key), "key:%zu", number);

	start = now_ns();
	if (write)
		cache->set(key, value, length);
	else if (!cache->holds(key, value, length))
		errx(1, "%s has the wrong value", key);
	return now_ns() - start;
}

static void run(const struct cache *cache, size_t keys)
{
	size_t requests = keys + keys / 3;
	uint64_t *took = allocate(requests, sizeof(*took));

	for (size_t i = 0; i < requests; i++) {
		if (i == keys && cache->loaded)
			cache->loaded();
		if (i < keys)
			took[i] = request(cache, i, true);
		else
			took[i] = request(cache, lrand48() % keys,
					  lrand48() % 100 < cache->write_percent);
		if (i % BURST == BURST - 1)
			sleep_until(now_ns() + PAUSE_NS);
	}
	printf("request_p50_ns=%" PRIu64 "\n", quantile(took, requests, 0.5));
	printf("request_p99_ns=%" PRIu64 "\n", quantile(took, requests, 0.99));
	printf("request_p999_ns=%" PRIu64 "\n", quantile(took, requests, 0.999));
	printf("request_worst_ns=%" PRIu64 "\n", quantile(took, requests, 1));
}

int main(int argc, char **argv)
{
	for (size_t i = 0; argc == 4 && i < sizeof(caches) / sizeof(*caches); i++) {
		if (strcmp(argv[1], caches[i].name))
			continue;
		caches[i].connect(argv[2]);
		run(&caches[i], positive(argv[3]) * MIB * 2 / (SHORTEST_VALUE + LONGEST_VALUE));
		return 0;
	}
	errx(2, "usage: client redis|memcached SOCKET MIB");
}
