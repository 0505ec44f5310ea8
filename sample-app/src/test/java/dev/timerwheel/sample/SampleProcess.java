package dev.timerwheel.sample;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The sample in a JVM of its own, so that it can be killed. Its time stands still. Closing stops it as Ctrl-C would. */
final class SampleProcess implements AutoCloseable {

    private static final Pattern STARTED = Pattern.compile("Tomcat started on port (\\d+) ");

    private final Path log;
    private final Process process;

    SampleProcess(Path dataDirectory) throws IOException {
        log = Files.createTempFile(dataDirectory, "sample", ".log");
        ProcessBuilder java = new ProcessBuilder(
                        Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                        "-Xmx384m",
                        "-XX:+UseSerialGC",
                        "-XX:TieredStopAtLevel=1",
                        SampleApplication.class.getName(),
                        "--server.port=0",
                        "--sample.data-directory=" + dataDirectory,
                        "--spring.main.sources=" + OnVirtualTime.class.getName())
                .redirectErrorStream(true)
                .redirectOutput(log.toFile());
        java.environment().put("CLASSPATH", System.getProperty("java.class.path"));
        process = java.start();
    }

    /** Waits until the sample has started. */
    Visitor visitor() throws IOException {
        await().atMost(Duration.ofMinutes(2))
                .until(() -> !process.isAlive()
                        || STARTED.matcher(Files.readString(log)).find());
        String output = Files.readString(log);
        Matcher started = STARTED.matcher(output);
        assertThat(started.find()).as(output).isTrue();
        return new Visitor(Integer.parseInt(started.group(1)));
    }

    /** As {@code kill -9}. */
    void kill() {
        process.destroyForcibly().onExit().join();
    }

    @Override
    public void close() {
        process.destroy();
        try {
            process.onExit().orTimeout(1, TimeUnit.MINUTES).join();
        } finally {
            kill();
        }
    }
}
