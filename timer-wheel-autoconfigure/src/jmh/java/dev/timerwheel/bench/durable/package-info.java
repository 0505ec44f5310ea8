/** Durable timers on PostgreSQL, beside db-scheduler and Quartz. */
package dev.timerwheel.bench.durable;
