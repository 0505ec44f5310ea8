package dev.timerwheel.endurance;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** Runs a test's main method in a JVM of its own, for promises about a whole heap or all threads. */
final class ChildJvm {

    private ChildJvm() {}

    static void assertSucceeds(Class<?> main, Path logs, String... flags) throws IOException, InterruptedException {
        List<String> command = new ArrayList<>();
        command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
        command.add("-XX:TieredStopAtLevel=1");
        command.addAll(List.of("-cp", System.getProperty("java.class.path")));
        command.addAll(List.of(flags));
        command.add(main.getName());
        Path log = logs.resolve("child.log");
        Process child = new ProcessBuilder(command)
                .redirectErrorStream(true)
                .redirectOutput(log.toFile())
                .start();
        try {
            boolean ended = child.waitFor(280, SECONDS);
            String output = Files.readString(log);
            System.out.print(output);
            assertThat(ended && child.exitValue() == 0)
                    .withFailMessage("%s %s:%n%s", main.getSimpleName(), ended ? "failed" : "did not end", output)
                    .isTrue();
        } finally {
            child.destroyForcibly();
        }
    }
}
