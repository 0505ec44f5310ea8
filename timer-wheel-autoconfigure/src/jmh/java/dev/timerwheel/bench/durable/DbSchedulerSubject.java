package dev.timerwheel.bench.durable;

import com.github.kagkarlsson.scheduler.Scheduler;
import com.github.kagkarlsson.scheduler.SchedulerBuilder;
import com.github.kagkarlsson.scheduler.task.Task;
import com.github.kagkarlsson.scheduler.task.helper.Tasks;
import java.time.Duration;
import java.time.Instant;
import java.util.function.IntConsumer;
import java.util.function.UnaryOperator;
import javax.sql.DataSource;
import org.springframework.jdbc.core.JdbcTemplate;

/** db-scheduler by itself. */
record DbSchedulerSubject(String id, String title, UnaryOperator<SchedulerBuilder> tuning) implements Subject {

    static final Subject AS_IT_COMES = new DbSchedulerSubject("plain", "db-scheduler as it comes", builder -> builder);

    /** Claims up to 200 timers in one statement, ahead of its ten threads. */
    static final Subject TUNED = new DbSchedulerSubject(
            "tuned",
            "db-scheduler, polling each second, lock-and-fetch",
            builder -> builder.pollingInterval(Duration.ofSeconds(1)).pollUsingLockAndFetch(4, 20));

    /** With the one index that its polling uses, so that it maintains no more of them than we do. */
    @Override
    public void createTables(DataSource database) {
        new JdbcTemplate(database).execute("""
                create table scheduled_tasks (
                    task_name text, task_instance text, task_data bytea, execution_time timestamptz not null,
                    picked boolean not null, picked_by text, last_success timestamptz, last_failure timestamptz,
                    consecutive_failures int, last_heartbeat timestamptz, version bigint not null,
                    primary key (task_name, task_instance));
                create index on scheduled_tasks (execution_time)""");
    }

    @Override
    public void load(JdbcTemplate database, int count, Instant due) {
        database.update(
                "insert into scheduled_tasks (task_name, task_instance, execution_time, picked, version)"
                        + " select 'bench', n, to_timestamp(?) + n * interval '1 microsecond', false, 1 from generate_series(0, ?) n",
                due.getEpochSecond(),
                count - 1);
    }

    @Override
    public Instance start(DataSource database, IntConsumer fired) {
        Task<Void> task =
                Tasks.oneTime("bench").execute((timer, context) -> fired.accept(Integer.parseInt(timer.getId())));
        Scheduler scheduler =
                tuning.apply(Scheduler.create(database, task).threads(THREADS)).build();
        scheduler.start();
        return new Instance() {
            @Override
            public void schedule(int key, Instant at) {
                scheduler.scheduleIfNotExists(task.instance(Integer.toString(key)), at);
            }

            @Override
            public void close() {
                scheduler.stop();
            }
        };
    }
}
