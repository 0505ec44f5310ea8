package dev.timerwheel.bench.application;

/** What the workloads read and send. */
record Item(int id, String name, long price) {}
