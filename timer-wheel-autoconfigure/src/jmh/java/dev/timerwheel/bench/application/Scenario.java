package dev.timerwheel.bench.application;

import dev.timerwheel.bench.durable.DurableSuite;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;

/** A workload that brings its own subjects and tables. */
public enum Scenario {
    SQL("queries through `JdbcTemplate` and Hikari, on PostgreSQL"),
    HTTP("a `RestClient` call to Tomcat on loopback"),
    OUTAGE("calls of every shape time out together, and their fallbacks block"),
    HEDGE("calls to a server that stalls one request in fifty for a second"),
    GOODPUT("a service with a pool of 10, while one request in twenty meets a lock or a 10 s query"),
    OVERLOAD("a service with room for 30 requests a second is offered more"),
    DURABLE("timers that are kept in PostgreSQL");

    public static final String DATABASE_ADVICE =
            "Put its JDBC URL in " + Schema.URL_VARIABLE + ", or run the command through .ci/postgres.";

    private static final String SMOKE = "smoke";

    private final String description;

    Scenario(String description) {
        this.description = description;
    }

    /** Returns the name on the command line. */
    public String id() {
        return name().toLowerCase(Locale.ROOT);
    }

    public String description() {
        return description;
    }

    public boolean canRun() {
        return this == HTTP || this == OUTAGE || this == HEDGE || this == OVERLOAD || Schema.hasServer();
    }

    /** Returns the flags that its JVMs need beyond the suite's. */
    public String[] flags() {
        if (this != GOODPUT && this != OVERLOAD) {
            return new String[] {"-Xms1g", "-Xmx1g"};
        }
        return new String[] {
            // Five JVMs run at once, and must fit where one of the engine's does.
            "-Xms512m",
            "-Xmx512m",
            // Their optimising compilers would occupy a small host for minutes, and waiting is what is measured.
            "-XX:TieredStopAtLevel=1",
            // With less, which is the default on two cores, the JDK's client starts a thread for each answer.
            "-Djava.util.concurrent.ForkJoinPool.common.parallelism=2"
        };
    }

    /** Returns the tables, as Markdown. */
    public String measure(List<String> flags, boolean smoke, Path chart) throws IOException, InterruptedException {
        String scale = smoke ? SMOKE : "full";
        Jvm jvm = switch (this) {
            case SQL -> new Jvm(flags, SqlCost.class, scale);
            case HTTP -> new Jvm(flags, HttpCost.class, scale);
            case OUTAGE -> new Jvm(flags, Outage.class, scale);
            case HEDGE -> new Jvm(flags, Hedging.class, scale);
            case GOODPUT -> new Jvm(flags, Goodput.class, scale, chart.toString());
            case OVERLOAD ->
                new Jvm(
                        flags,
                        Overload.class,
                        scale,
                        chart.resolveSibling("overload.svg").toString());
            case DURABLE -> smoke ? new Jvm(flags, DurableSuite.class, "small") : new Jvm(flags, DurableSuite.class);
        };
        return jvm.output();
    }

    static boolean isSmoke(String[] arguments) {
        return arguments[0].equals(SMOKE);
    }
}
