package dev.timerwheel.bench;

import static dev.timerwheel.bench.Metric.ALLOCATED;
import static dev.timerwheel.bench.Metric.CPU;
import static dev.timerwheel.bench.Metric.DROPPED_BYTES;
import static dev.timerwheel.bench.Metric.EARLY;
import static dev.timerwheel.bench.Metric.MEDIAN_LATE;
import static dev.timerwheel.bench.Metric.OURS_OVER_ITS;
import static dev.timerwheel.bench.Metric.P99_LATE;
import static dev.timerwheel.bench.Metric.PENDING_BYTES;
import static dev.timerwheel.bench.Metric.WAKE_UPS;
import static dev.timerwheel.bench.Subject.COARSE;
import static dev.timerwheel.bench.Subject.FORKJOIN;
import static dev.timerwheel.bench.Subject.INLINE;
import static dev.timerwheel.bench.Subject.KAFKA;
import static dev.timerwheel.bench.Subject.NETTY;
import static dev.timerwheel.bench.Subject.PLAIN;
import static dev.timerwheel.bench.Subject.WHEEL;
import static dev.timerwheel.bench.Workload.CHURN;
import static dev.timerwheel.bench.Workload.CHURN2;
import static dev.timerwheel.bench.Workload.GUARD;
import static dev.timerwheel.bench.Workload.IDLE;
import static dev.timerwheel.bench.Workload.LATENESS;
import static dev.timerwheel.bench.Workload.MEMORY;
import static dev.timerwheel.bench.Workload.PROXY;
import static dev.timerwheel.bench.Workload.RESET;
import static dev.timerwheel.bench.Workload.STORM;
import static dev.timerwheel.bench.Workload.VIRTUAL;
import static dev.timerwheel.bench.Workload.VIRTUAL_PAIRED;

import java.util.List;
import java.util.stream.Stream;

/** The figures that the project holds itself to, and whether a run met them. */
final class Targets {

    /** JMH and the JVM allocate a little themselves, so a figure in bytes is compared to the nearest tenth. */
    private static final double BYTES_OF_NOISE = 0.05;

    private final Results results;

    Targets(Results results) {
        this.results = results;
    }

    /** Returns a line for each of our figures that the run has. */
    List<Line> lines() {
        return Stream.of(
                        faster(CHURN, WHEEL, 1.5, 2),
                        faster(CHURN, COARSE, 2.5, 4),
                        faster(CHURN2, WHEEL, 1.3, 2.5),
                        faster(RESET, WHEEL, 1.8, 2.5),
                        line(RESET, WHEEL, ALLOCATED).must("none", BYTES_OF_NOISE),
                        faster(RESET, COARSE, 3, 5),
                        faster(GUARD, WHEEL, 0.7, 1.1),
                        addedByProxy(),
                        faster(VIRTUAL, WHEEL, 0.6, 1.2),
                        inPairs(NETTY),
                        inPairs(FORKJOIN),
                        line(MEMORY, WHEEL, PENDING_BYTES)
                                .must("48", 48 + BYTES_OF_NOISE)
                                .aim("40", 40 + BYTES_OF_NOISE),
                        line(MEMORY, WHEEL, DROPPED_BYTES).must("under 1", below(1)),
                        line(LATENESS, WHEEL, MEDIAN_LATE)
                                .must("below Netty", below(results.of(LATENESS, NETTY, MEDIAN_LATE))),
                        line(LATENESS, WHEEL, EARLY).must("none", 0),
                        line(STORM, INLINE, P99_LATE)
                                .must("1.5x Netty's at most", 1.5 * results.of(STORM, NETTY, P99_LATE))
                                .aim("below Netty", below(results.of(STORM, NETTY, P99_LATE))),
                        line(STORM, WHEEL, P99_LATE)
                                .must("below Kafka", below(results.of(STORM, KAFKA, P99_LATE)))
                                .aim("below Netty", below(results.of(STORM, NETTY, P99_LATE))),
                        line(STORM, WHEEL, EARLY).must("none", 0),
                        line(IDLE, WHEEL, WAKE_UPS).must("0", 0))
                .filter(line -> !Double.isNaN(line.ours()))
                .toList();
    }

    private Line faster(Workload workload, Subject subject, double must, double aim) {
        Line line = line(workload, subject, CPU);
        return line.must(must + "x", line.peers() / must).aim(aim + "x", line.peers() / aim);
    }

    private Line inPairs(Subject peer) {
        String title = VIRTUAL_PAIRED.id() + ": CPU, with the peer's as 1";
        return new Line(title, results.of(VIRTUAL_PAIRED, peer, OURS_OVER_ITS), peer.label, 1, "", "")
                .must("1.0x", 1)
                .aim("1.2x", 1 / 1.2);
    }

    private Line addedByProxy() {
        Line whole = line(PROXY, WHEEL, CPU);
        double plain = results.of(PROXY, PLAIN, CPU);
        return new Line("proxy: added CPU, ns", whole.ours() - plain, whole.peer(), whole.peers() - plain, "", "")
                .must("220", 220)
                .aim("150", 150);
    }

    private Line line(Workload workload, Subject subject, Metric metric) {
        String title = workload.id() + (subject == WHEEL ? "" : ", " + subject.id()) + ": " + metric.heading;
        double ours = results.of(workload, subject, metric);
        return results.bestPeer(workload, metric)
                .map(peer -> new Line(title, ours, peer.subject().label, results.of(peer, metric), "", ""))
                .orElseGet(() -> new Line(title, ours, "", Double.NaN, "", ""));
    }

    private static double below(double bound) {
        return Math.nextDown(bound);
    }

    /** Our figure beside the best peer's, with a verdict for each target: the most that ours may be. */
    record Line(String title, double ours, String peer, double peers, String must, String aim) {

        Line must(String target, double most) {
            return new Line(title, ours, peer, peers, verdict(target, most), aim);
        }

        Line aim(String target, double most) {
            return new Line(title, ours, peer, peers, must, verdict(target, most));
        }

        private String verdict(String target, double most) {
            if (Double.isNaN(most)) {
                return target + ": peer not measured";
            }
            return target + (ours <= most ? ": met" : ": **missed**");
        }
    }
}
