package dev.timerwheel.internal.client.jdbc;

/** Internal. Marks the proxy of a data source. It is public because that proxy lives in the data source's package. */
public interface WatchedDataSource {}
