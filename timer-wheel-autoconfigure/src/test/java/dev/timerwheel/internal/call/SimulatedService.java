package dev.timerwheel.internal.call;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.PriorityQueue;
import java.util.Queue;
import java.util.Random;
import java.util.function.DoubleUnaryOperator;

/** A service in simulated time: server threads, then a limit of one second, then a pool. Times are in seconds. */
final class SimulatedService {

    static final double HANGS = 1e6;
    static final int PLENTY = 1_000_000;

    private static final long LIMIT_NANOS = nanos(1);

    private final long seed;
    private final List<Route> routes = new ArrayList<>();
    private final Queue<Event> events =
            new PriorityQueue<>(Comparator.comparingDouble(Event::time).thenComparingLong(Event::order));
    private final Pool threads = new Pool();

    private boolean refuses;
    private double now;
    private long order;

    SimulatedService(long seed) {
        this.seed = seed;
    }

    SimulatedService threads(int count) {
        threads.size = time -> count;
        return this;
    }

    Route route() {
        Route route = new Route(new Random(new Random(seed).nextLong() + routes.size()));
        routes.add(route);
        return route;
    }

    void run(double seconds, boolean refusing) {
        refuses = refusing;
        routes.forEach(route -> route.plan(seconds));
        for (Event event = events.poll(); event != null && event.time < seconds + 5; event = events.poll()) {
            now = event.time;
            event.action.run();
        }
    }

    private void at(double time, Runnable action) {
        events.add(new Event(time, order++, action));
    }

    private static long nanos(double seconds) {
        return Math.round(seconds * 1e9);
    }

    /** How long the work of a call takes that begins at this time. */
    interface Work {
        double seconds(double time, Random random);
    }

    private record Event(double time, long order, Runnable action) {}

    private final class Pool {

        final Queue<Runnable> waiting = new ArrayDeque<>();
        DoubleUnaryOperator size = time -> PLENTY;
        int busy;

        void acquire(Runnable then) {
            waiting.add(then);
            hand();
        }

        void release() {
            busy--;
            at(now, this::hand);
        }

        private void hand() {
            while (busy < size.applyAsDouble(now) && !waiting.isEmpty()) {
                busy++;
                waiting.remove().run();
            }
        }
    }

    /** One name, with its callers and its own pool. */
    final class Route {

        final Admission admission = new Admission();

        double lastRefusal;

        private final Random random;
        private final Pool pool = new Pool();
        private final List<Request> requests = new ArrayList<>();

        private DoubleUnaryOperator rate = time -> 0;
        private Work work = (time, any) -> 0.2;
        private boolean regular;
        private boolean remote;
        private boolean enforced = true;
        private int retries;

        private Route(Random random) {
            this.random = random;
        }

        Route offered(DoubleUnaryOperator perSecond) {
            rate = perSecond;
            return this;
        }

        /** Arrivals are evenly spaced, in place of at random. */
        Route regular(boolean evenly) {
            regular = evenly;
            return this;
        }

        Route burst(double time, int count) {
            for (int each = 0; each < count; each++) {
                send(time);
            }
            return this;
        }

        Route work(Work duration) {
            work = duration;
            return this;
        }

        Route pool(DoubleUnaryOperator size) {
            pool.size = size;
            return this;
        }

        /** The pool is another service's, which goes on with calls that have timed out. */
        Route remote() {
            remote = true;
            return this;
        }

        Route reportOnly() {
            enforced = false;
            return this;
        }

        Route retries(int count) {
            retries = count;
            return this;
        }

        Route run(double seconds, boolean refusing) {
            SimulatedService.this.run(seconds, refusing);
            return this;
        }

        /** Returns the answers a second that were given in this time. */
        double goodput(double from, double until) {
            return requests.stream()
                            .filter(request -> request.answered >= from && request.answered < until)
                            .count()
                    / (until - from);
        }

        /** Returns the share that was answered of the requests that were sent from this time on. */
        double shareAnswered(double from) {
            return requests.stream()
                    .filter(request -> request.sent >= from)
                    .mapToInt(request -> request.answered >= 0 ? 1 : 0)
                    .average()
                    .orElseThrow();
        }

        private void plan(double seconds) {
            for (double time = 0; time < seconds; ) {
                double perSecond = rate.applyAsDouble(time);
                if (perSecond > 0) {
                    send(time);
                }
                time += perSecond == 0 ? 0.01 : (regular ? 1 : random.nextExponential()) / perSecond;
            }
        }

        private void send(double time) {
            Request request = new Request(time, random.nextLong());
            requests.add(request);
            at(time, () -> new Attempt(request, retries).arrive());
        }

        private static final class Request {

            final double sent;
            final Random luck; // its own, so that its work is the same whether or not others are refused
            double answered = -1;

            Request(double sent, long seed) {
                this.sent = sent;
                this.luck = new Random(seed);
            }
        }

        private final class Attempt {

            final Request request;
            final int retriesLeft;
            final double arrived = now;
            double queued;
            boolean over;
            boolean holdsPool;

            Attempt(Request request, int retriesLeft) {
                this.request = request;
                this.retriesLeft = retriesLeft;
            }

            void arrive() {
                threads.acquire(this::start);
            }

            private void start() {
                queued = now - arrived;
                if (refuses && !admission.admit(nanos(now), LIMIT_NANOS, nanos(queued), enforced)) {
                    lastRefusal = now;
                    leave(false);
                } else if (queued >= 1 && enforced) {
                    end(Outcome.TIMEOUT);
                } else {
                    if (enforced) {
                        at(arrived + 1, () -> end(Outcome.TIMEOUT));
                    }
                    pool.acquire(this::work);
                }
            }

            private void work() {
                holdsPool = true;
                if (over && !remote) {
                    releasePool();
                    return;
                }
                at(now + work.seconds(now, request.luck), () -> {
                    releasePool();
                    end(Outcome.SUCCESS);
                });
            }

            private void releasePool() {
                if (holdsPool) {
                    holdsPool = false;
                    pool.release();
                }
            }

            private void end(Outcome outcome) {
                if (over) {
                    return;
                }
                over = true;
                if (!remote) {
                    releasePool();
                }
                if (refuses) {
                    admission.end(nanos(now), LIMIT_NANOS, nanos(queued), nanos(now - arrived), outcome);
                }
                leave(outcome == Outcome.SUCCESS);
            }

            private void leave(boolean answered) {
                threads.release();
                if (answered) {
                    request.answered = now;
                } else if (retriesLeft > 0) {
                    at(now + 0.001, () -> new Attempt(request, retriesLeft - 1).arrive());
                }
            }
        }
    }
}
