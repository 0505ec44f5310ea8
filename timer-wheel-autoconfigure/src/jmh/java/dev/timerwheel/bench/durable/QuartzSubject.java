package dev.timerwheel.bench.durable;

import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.util.Date;
import java.util.Map;
import java.util.Properties;
import java.util.UUID;
import java.util.function.IntConsumer;
import javax.sql.DataSource;
import org.quartz.Job;
import org.quartz.JobExecutionContext;
import org.quartz.Scheduler;
import org.quartz.SchedulerException;
import org.quartz.TriggerBuilder;
import org.quartz.impl.SchedulerRepository;
import org.quartz.impl.StdSchedulerFactory;
import org.quartz.utils.ConnectionProvider;
import org.quartz.utils.DBConnectionManager;
import org.springframework.core.io.ClassPathResource;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.init.ResourceDatabasePopulator;

/** Quartz's clustered JDBC store, with one job and a trigger for each timer. It acquires ten triggers at a time. */
final class QuartzSubject implements Subject {

    private static final String NAME = "bench";

    @Override
    public String id() {
        return "quartz";
    }

    @Override
    public String title() {
        return "Quartz on JDBC, clustered";
    }

    @Override
    public void createTables(DataSource database) {
        ResourceDatabasePopulator script = new ResourceDatabasePopulator(
                new ClassPathResource("org/quartz/impl/jdbcjobstore/tables_postgres.sql"));
        script.setIgnoreFailedDrops(true);
        script.execute(database);
        new JdbcTemplate(database)
                .update(
                        "insert into qrtz_job_details (sched_name, job_name, job_group, job_class_name, is_durable, is_nonconcurrent, is_update_data, requests_recovery)"
                                + " values (?, ?, 'DEFAULT', ?, true, false, false, true)",
                        NAME,
                        NAME,
                        Fire.class.getName());
    }

    @Override
    public void load(JdbcTemplate database, int count, Instant due) {
        database.update(
                "insert into qrtz_triggers (sched_name, trigger_name, trigger_group, job_name, job_group, next_fire_time, prev_fire_time, priority, trigger_state, trigger_type, start_time, end_time, misfire_instr)"
                        + " select ?, n, 'DEFAULT', ?, 'DEFAULT', ? + n / 10, -1, 5, 'WAITING', 'SIMPLE', ? + n / 10, 0, 0 from generate_series(0, ?) n",
                NAME,
                NAME,
                due.toEpochMilli(),
                due.toEpochMilli(),
                count - 1);
        // Without statistics, the check of the foreign key may take an index that makes it quadratic.
        database.execute("analyze qrtz_triggers");
        database.update(
                "insert into qrtz_simple_triggers select sched_name, trigger_name, trigger_group, 0, 0, 0 from qrtz_triggers");
    }

    @Override
    public Instance start(DataSource database, IntConsumer fired) {
        String instance = UUID.randomUUID().toString();
        DBConnectionManager.getInstance().addConnectionProvider(instance, new Pool(database));
        Properties settings = new Properties();
        Map.of(
                        "scheduler.instanceName",
                        NAME,
                        "scheduler.instanceId",
                        instance,
                        "scheduler.batchTriggerAcquisitionMaxCount",
                        THREADS,
                        "threadPool.threadCount",
                        THREADS,
                        "jobStore.class",
                        "org.quartz.impl.jdbcjobstore.JobStoreTX",
                        "jobStore.driverDelegateClass",
                        "org.quartz.impl.jdbcjobstore.PostgreSQLDelegate",
                        "jobStore.dataSource",
                        instance,
                        "jobStore.isClustered",
                        true,
                        "jobStore.acquireTriggersWithinLock",
                        true,
                        "jobStore.misfireThreshold",
                        Duration.ofDays(1).toMillis())
                .forEach((name, value) -> settings.setProperty("org.quartz." + name, value.toString()));
        try {
            Scheduler scheduler = new StdSchedulerFactory(settings).getScheduler();
            // Or the second instance of the cluster in this JVM would be this one again.
            SchedulerRepository.getInstance().remove(NAME);
            scheduler.setJobFactory((bundle, owner) -> new Fire(fired));
            scheduler.start();
            return new Running(scheduler);
        } catch (SchedulerException e) {
            throw new IllegalStateException(e);
        }
    }

    record Fire(IntConsumer fired) implements Job {

        @Override
        public void execute(JobExecutionContext context) {
            fired.accept(Integer.parseInt(context.getTrigger().getKey().getName()));
        }
    }

    private record Running(Scheduler scheduler) implements Instance {

        @Override
        public void schedule(int key, Instant at) {
            try {
                scheduler.scheduleJob(TriggerBuilder.newTrigger()
                        .withIdentity(Integer.toString(key))
                        .forJob(NAME)
                        .startAt(Date.from(at))
                        .build());
            } catch (SchedulerException e) {
                throw new IllegalStateException(e);
            }
        }

        @Override
        public void close() {
            try {
                scheduler.shutdown(true);
            } catch (SchedulerException e) {
                throw new IllegalStateException(e);
            }
        }
    }

    private record Pool(DataSource database) implements ConnectionProvider {

        @Override
        public Connection getConnection() throws SQLException {
            return database.getConnection();
        }

        @Override
        public void initialize() {}

        @Override
        public void shutdown() {}
    }
}
