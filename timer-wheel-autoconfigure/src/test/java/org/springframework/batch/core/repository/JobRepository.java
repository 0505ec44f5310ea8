package org.springframework.batch.core.repository;

/** Stands in for Spring Batch's, which on the class path would have Boot configure it in every test application. */
public interface JobRepository {

    void update(Runnable statement);
}
