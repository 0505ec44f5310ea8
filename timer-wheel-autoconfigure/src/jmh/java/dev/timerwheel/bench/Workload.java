package dev.timerwheel.bench;

import static dev.timerwheel.bench.Subject.COARSE;
import static dev.timerwheel.bench.Subject.FAILSAFE;
import static dev.timerwheel.bench.Subject.FORKJOIN;
import static dev.timerwheel.bench.Subject.INLINE;
import static dev.timerwheel.bench.Subject.JDK;
import static dev.timerwheel.bench.Subject.JETTY;
import static dev.timerwheel.bench.Subject.KAFKA;
import static dev.timerwheel.bench.Subject.NETTY;
import static dev.timerwheel.bench.Subject.PEKKO;
import static dev.timerwheel.bench.Subject.PLAIN;
import static dev.timerwheel.bench.Subject.RESILIENCE4J;
import static dev.timerwheel.bench.Subject.WHEEL;

import java.util.EnumSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;

/** What the suite measures, at which sizes and on which subjects. */
enum Workload {
    CHURN("cancel the oldest of 1,024 30 s timers and arm one, beside %,d idle timers"),
    CHURN2("churn on two threads, beside %,d idle timers"),
    RESET("push out a random one of %,d timers"),
    GUARD("a call with a 30 s limit that returns at once; the timer peers only arm and cancel"),
    PROXY("an annotated method that returns at once, through its Spring proxy, with meters"),
    VIRTUAL("a guarded call on one of %,d virtual threads, with a tenth of the thread's own cost"),
    VIRTUAL_PAIRED("the same on %,d virtual threads, taking turns with one peer in one JVM"),
    MEMORY("the heap that each of %,d timers holds, with its handle"),
    LATENESS("%,d timers due within one second"),
    STORM("%,d timers due within one second"),
    IDLE("one timer of one hour"),
    WAKEUPS("%,d timers due within two seconds"),
    CASCADE("5 ms probes and an arming thread, while a level-2 slot of %,d timers moves down"),
    GROWTH_CHURN("churn beside more and more idle timers"),
    GROWTH_RESET("reset among more and more timers"),
    GROWTH_MEMORY("the heap that a timer holds among more and more");

    private final String description;

    Workload(String description) {
        this.description = description;
    }

    /** Returns the name on the command line. */
    String id() {
        return name().toLowerCase(Locale.ROOT).replace('_', '-');
    }

    String describe(int size) {
        return String.format(Locale.ROOT, description, size);
    }

    /** Returns the numbers of timers to measure at. */
    List<Integer> sizes() {
        return switch (this) {
            case GUARD, PROXY, IDLE -> List.of(1);
            case WAKEUPS -> List.of(10_000);
            case LATENESS -> List.of(20_000);
            case RESET, VIRTUAL, VIRTUAL_PAIRED -> List.of(100_000);
            case CHURN, CHURN2, MEMORY, STORM, CASCADE -> List.of(1_000_000);
            case GROWTH_CHURN, GROWTH_RESET, GROWTH_MEMORY -> List.of(10_000, 1_000_000, 10_000_000);
        };
    }

    /** Returns the subjects of a full run. */
    Set<Subject> usualSubjects() {
        return switch (this) {
            case CHURN2, MEMORY, IDLE -> timersAnd();
            case CHURN, RESET -> timersAnd(COARSE);
            case LATENESS, STORM -> timersAnd(INLINE);
            case GUARD -> timersAnd(FAILSAFE, RESILIENCE4J);
            case VIRTUAL -> timersAnd(PLAIN);
            case VIRTUAL_PAIRED -> EnumSet.of(NETTY, FORKJOIN);
            case PROXY -> EnumSet.of(WHEEL, RESILIENCE4J, PLAIN);
            case WAKEUPS -> EnumSet.of(WHEEL, COARSE);
            case CASCADE, GROWTH_CHURN, GROWTH_RESET, GROWTH_MEMORY -> EnumSet.of(WHEEL);
        };
    }

    /**
     * Returns in how many JVMs to measure a subject. A busy host slows everything for seconds at a time, so where ours
     * and a peer are close, they take turns.
     */
    int turns(Subject subject) {
        boolean ours = !Subject.peers().contains(subject);
        return switch (this) {
            case CHURN -> ours || subject == NETTY ? 3 : 1;
            case RESET -> ours || subject == JETTY ? 3 : 1;
            case CHURN2 -> ours || subject == NETTY || subject == FORKJOIN ? 3 : 1;
            case GUARD -> ours || subject == JETTY ? 5 : subject == NETTY ? 3 : 1;
            case VIRTUAL -> subject == WHEEL || subject == NETTY || subject == FORKJOIN ? 7 : 1;
            case VIRTUAL_PAIRED -> 3;
            case PROXY -> ours ? 3 : 1;
            case STORM -> ours || subject == NETTY || subject == KAFKA ? 3 : 1;
            default -> 1;
        };
    }

    /** Returns the subjects that can be asked for by name. */
    Set<Subject> possibleSubjects() {
        return switch (this) {
            case GUARD, PROXY, VIRTUAL, VIRTUAL_PAIRED -> usualSubjects();
            default -> timersAnd(COARSE, INLINE);
        };
    }

    boolean runsOnThisJvm() {
        return (this != VIRTUAL && this != VIRTUAL_PAIRED) || Runtime.version().feature() >= 21;
    }

    private static Set<Subject> timersAnd(Subject... others) {
        Set<Subject> subjects = EnumSet.of(WHEEL, JDK, FORKJOIN, NETTY, KAFKA, JETTY, PEKKO);
        subjects.addAll(List.of(others));
        return subjects;
    }
}
