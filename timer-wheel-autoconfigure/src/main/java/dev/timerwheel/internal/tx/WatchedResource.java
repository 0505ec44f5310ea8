package dev.timerwheel.internal.tx;

/** Marks a data source or a connection factory whose connections report to an {@link OpenTransaction}. */
public interface WatchedResource {}
