package dev.timerwheel.bench.durable;

import dev.timerwheel.autoconfigure.TimerWheelAutoConfiguration;
import dev.timerwheel.autoconfigure.TimerWheelDurableAutoConfiguration;
import dev.timerwheel.durable.DurableTimer;
import dev.timerwheel.durable.DurableTimers;
import java.time.Instant;
import java.util.function.IntConsumer;
import javax.sql.DataSource;
import org.springframework.context.annotation.AnnotationConfigApplicationContext;
import org.springframework.core.io.ClassPathResource;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.init.ResourceDatabasePopulator;

/** Durable timers with their defaults. */
final class WheelSubject implements Subject {

    @Override
    public String id() {
        return "wheel";
    }

    @Override
    public String title() {
        return "Timer Wheel";
    }

    @Override
    public void createTables(DataSource database) {
        new ResourceDatabasePopulator(new ClassPathResource("dev/timerwheel/durable/schema-postgresql.sql"))
                .execute(database);
    }

    @Override
    public void load(JdbcTemplate database, int count, Instant due) {
        database.update(
                "insert into timer_wheel_timers (task_name, task_instance, execution_time, picked, version)"
                        + " select 'bench', n, ? + n, false, 1 from generate_series(0, ?) n",
                due.toEpochMilli() * 1000,
                count - 1);
    }

    @Override
    public Instance start(DataSource database, IntConsumer fired) {
        AnnotationConfigApplicationContext context = new AnnotationConfigApplicationContext();
        context.getBeanFactory().registerSingleton("dataSource", database);
        context.registerBean(Methods.class, () -> new Methods(fired));
        context.register(TimerWheelAutoConfiguration.class, TimerWheelDurableAutoConfiguration.class);
        context.refresh();
        DurableTimers timers = context.getBean(DurableTimers.class);
        return new Instance() {
            @Override
            public void schedule(int key, Instant at) {
                timers.schedule("bench", Integer.toString(key), at);
            }

            @Override
            public void close() {
                context.close();
            }
        };
    }

    record Methods(IntConsumer fired) {

        @DurableTimer("bench")
        void fire(String key) {
            fired.accept(Integer.parseInt(key));
        }
    }
}
