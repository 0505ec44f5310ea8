/**
 * The benchmarks. {@link dev.timerwheel.bench.Suite} runs each {@code Workload} on each {@code Subject} in a JVM of its
 * own, through JMH for costs and through {@code Harness} for the rest, and prints a {@code Report}.
 */
package dev.timerwheel.bench;
