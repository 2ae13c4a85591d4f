// SPDX-License-Identifier: GPL-2.0

import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.SplittableRandom;

/** The store of sessions.go, for a JVM. Its arguments count the requests that load and that read. */
public final class Sessions {
    private static final int LOADS_PER_REQUEST = 64;
    private static final int READS_PER_REQUEST = 256;
    private static final int RENEW_ONE_IN = 32;

    private static final class Session {
        final long[] cart = new long[54];
        long reads;
    }

    private final Map<Long, Session> sessions = new HashMap<>();
    private final SplittableRandom random = new SplittableRandom(1);

    private Sessions() {}

    private void renew(long user) {
        Session session = new Session();
        session.cart[0] = user;
        sessions.put(user, session);
    }

    private void load() {
        for (int i = 0; i < LOADS_PER_REQUEST; i++) {
            renew(sessions.size());
        }
    }

    private void serve() {
        for (int i = 0; i < READS_PER_REQUEST; i++) {
            long user = random.nextInt(sessions.size());
            Session found = sessions.get(user);
            if (found.cart[0] != user) {
                throw new IllegalStateException("a user has another's cart");
            }
            found.reads++;
            if (i % RENEW_ONE_IN == 0) {
                renew(user);
            }
        }
    }

    private static void print(String key, long value) {
        System.out.append(key).append('=').println(value);
    }

    public static void main(String[] arguments) {
        int loads = Integer.parseInt(arguments[0]);
        long[] took = new long[loads + Integer.parseInt(arguments[1])];
        Sessions store = new Sessions();
        long fill = 0;

        for (int request = 0; request < took.length; request++) {
            long start = System.nanoTime();
            if (request < loads) {
                store.load();
            } else {
                store.serve();
            }
            took[request] = System.nanoTime() - start;
            fill += request < loads ? took[request] : 0;
        }

        Arrays.sort(took);
        int last = took.length - 1;
        print("fill_ns", fill);
        print("request_p50_ns", took[last / 2]);
        print("request_p999_ns", took[(int) (last * 999L / 1000)]);
        print("request_worst_ns", took[last]);
    }
}
