package dev.timerwheel.internal.durable;

import static java.time.Duration.ofMillis;
import static java.time.Duration.ofMinutes;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.timerwheel.support.Relay;
import java.io.File;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.UUID;
import java.util.concurrent.Callable;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DriverManagerDataSource;

/**
 * Three JVMs in three time zones on one PostgreSQL, which are killed and lose their database while they work. The test's
 * own JVM is a fourth instance, which lacks their methods.
 *
 * <p>If {@code FLEET_EARLIER_CLASSES} names the classes of an earlier version, one of the three runs on those.
 */
final class Fleet implements AutoCloseable {

    private static final List<String> ZONES = List.of("Pacific/Kiritimati", "America/St_Johns", "UTC");
    private static final Duration LONG = ofMinutes(3);

    private static final String EARLIER_CLASSES = System.getenv("FLEET_EARLIER_CLASSES");

    private final String schema = Instance.newName();
    private final List<Member> members = new ArrayList<>();
    private final Random random = new Random();
    private final Path logs;
    private final JdbcTemplate jdbc;
    private final Instance stranger;
    private final Relay relay;
    private final String url;

    private int planned;
    private int failOvers;

    Fleet(Path logs) {
        this.logs = logs;
        url = System.getenv("TIMERWHEEL_TEST_POSTGRES_URL") + "&currentSchema=" + schema;
        jdbc = new JdbcTemplate(new DriverManagerDataSource(url));
        jdbc.execute("create schema " + schema);
        stranger = Instance.start(
                url + "&ApplicationName=stranger",
                List.of(Scripted.class),
                "timer-wheel.durable.poll-interval=1s",
                "timer-wheel.durable.recover-after=1s");
        relay = Relay.to(url);
        jdbc.execute("""
                create table plan (id text primary key, name text, due bigint, moves int default -1, cancelled boolean default false);
                create index on plan (due);
                create table effects (id text, at bigint);
                create index on effects (id);
                create table trespasses (id text);
                create function trespass() returns trigger language plpgsql as
                    'begin insert into trespasses values (old.task_instance); return null; end';
                create trigger watch after update or delete on timer_wheel_timers for each row
                    when (old.task_name <> 'plain' and current_setting('application_name') = 'stranger')
                    execute function trespass()""");
    }

    void endure(int timers, int kills) throws Exception {
        // Its own timer keeps the stranger claiming.
        stranger.bean(Scripted.class).on("tick", attempt -> stranger.timers().schedule("plain", "tick", ofMillis(100)));
        stranger.timers().schedule("plain", "tick", Duration.ZERO);
        for (String zone : ZONES) {
            members.add(launch(zone));
        }
        for (int kill = 0; kill < kills; kill++) {
            members.forEach(member -> eventually(() -> member.said(FleetMember.READY)));
            plan(timers / kills);
            if (kill % 10 == 1) {
                Thread.sleep(random.nextInt(1000));
                relay.fallSilent();
                Thread.sleep(3500); // longer than it takes for a claim to count as dead
                relay.dropConnections();
                relay.comeBack();
            }
            if (kill % 5 == 0) {
                failOver(kill);
            }
            int victim = random.nextInt(members.size());
            if (kill % 2 == 0) {
                trap(members.get(victim));
            } else {
                Thread.sleep(random.nextInt(2000));
            }
            members.get(victim).process().destroyForcibly().waitFor();
            members.set(victim, launch(ZONES.get(victim)));
        }
        eventually(() ->
                count("plan where due is null") == 0 && count("timer_wheel_timers where task_name <> 'plain'") == 0);
        check(kills);
    }

    /** Each member of this version must fire again while its old connections are still silent. */
    private void failOver(int round) throws InterruptedException {
        Thread.sleep(500 + random.nextInt(1000));
        relay.failOver();
        for (Member member : members) {
            eventually(() -> {
                jdbc.update(
                        "insert into timer_wheel_timers (task_name, task_instance, execution_time, picked, version)"
                                + " values ('probe', ?, 0, false, 1)",
                        round + " " + UUID.randomUUID());
                return member.earlier() || member.said(FleetMember.PROBED + round + " ");
            });
        }
        // As TCP does in the end. Nothing else frees the members' own statements, or an earlier version.
        relay.dropConnections();
        failOvers++;
    }

    private void trap(Member member) throws IOException {
        member.process().getOutputStream().write('\n');
        member.process().getOutputStream().flush();
        eventually(() -> {
            if (count("plan where due is null") + count("timer_wheel_timers where task_name = 'once'") == 0) {
                plan(10); // the others have taken them all
            }
            return member.said(FleetMember.TRAPPED);
        });
    }

    private void check(int kills) {
        String runs = "(select count(*) from effects where effects.id = plan.id)";
        assertThat(ids("plan where not cancelled and " + runs + " = 0"))
                .as("lost")
                .isEmpty();
        assertThat(ids("plan where name = 'once' and " + runs + " > 1"))
                .as("effect repeated")
                .isEmpty();
        assertThat(ids("plan where cancelled and " + runs + " > 0"))
                .as("fired though cancelled")
                .isEmpty();
        assertThat(ids("plan join effects using (id) where at < due"))
                .as("early")
                .isEmpty();
        assertThat(ids("trespasses"))
                .as("touched by an instance without the method")
                .isEmpty();
        assertThat(count("plan where moves > 0")).as("moved").isPositive();
        assertThat(count("plan where cancelled")).as("cancelled").isPositive();
        assertThat(stranger.bean(Scripted.class).calls("tick")).hasSizeGreaterThan(1);
        System.out.printf(
                "Fleet: %d timers, %d moved, %d cancelled, %d kills, %d fail-overs, %d on an earlier version; %d non-transactional methods ran again%n",
                planned,
                count("plan where moves > 0"),
                count("plan where cancelled"),
                kills,
                failOvers,
                members.stream().filter(Member::earlier).count(),
                count("plan where " + runs + " > 1"));
    }

    private void plan(int more) {
        jdbc.update(
                "insert into plan (id, name) select n, case when n % 5 = 0 then 'at-least-once' else 'once' end from generate_series(?, ?) n",
                planned + 1, planned + more);
        planned += more;
    }

    private int count(String from) {
        return stranger.jdbc().queryForObject("select count(*) from " + from, int.class);
    }

    private List<String> ids(String from) {
        return jdbc.queryForList("select id from " + from, String.class);
    }

    private Member launch(String zone) throws IOException {
        Path log = Files.createTempFile(logs, "member", ".log");
        boolean earlier = EARLIER_CLASSES != null && zone.equals("UTC");
        String classpath = Stream.of(System.getProperty("java.class.path").split(File.pathSeparator))
                .map(entry -> earlier && Files.exists(Path.of(entry, "dev/timerwheel/TimerWheel.class"))
                        ? EARLIER_CLASSES
                        : entry)
                .collect(Collectors.joining(File.pathSeparator));
        assertThat(!earlier || classpath.contains(EARLIER_CLASSES))
                .as("the library's classes are replaced")
                .isTrue();
        ProcessBuilder builder = new ProcessBuilder(
                        Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                        "-XX:TieredStopAtLevel=1",
                        "-XX:+UseSerialGC",
                        "-Xmx128m",
                        "-Duser.timezone=" + zone,
                        "-cp",
                        classpath,
                        FleetMember.class.getName())
                .redirectErrorStream(true)
                .redirectOutput(log.toFile());
        // Hikari connects on one thread, and a login that a fail-over has caught would hold it for ever.
        builder.environment().put("FLEET_URL", relay.inPlaceOf(url) + "&loginTimeout=10");
        return new Member(builder.start(), log, earlier);
    }

    private static void eventually(Callable<Boolean> condition) {
        await().pollInSameThread().atMost(LONG).until(condition);
    }

    @Override
    public void close() {
        members.forEach(member -> member.process().destroyForcibly().onExit().join());
        stranger.close();
        relay.close();
        jdbc.execute("drop schema " + schema + " cascade");
    }

    private record Member(Process process, Path log, boolean earlier) {

        boolean said(String line) throws IOException {
            String output = Files.readString(log, StandardCharsets.ISO_8859_1);
            assertThat(process.isAlive())
                    .withFailMessage("A member has ended:%n%s", output)
                    .isTrue();
            return output.contains(line);
        }
    }
}
