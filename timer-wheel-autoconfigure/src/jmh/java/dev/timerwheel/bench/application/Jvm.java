package dev.timerwheel.bench.application;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.OutputStream;
import java.lang.management.ManagementFactory;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;

/** Another JVM on this one's class path. Its standard output is read, and its errors are shown. */
final class Jvm {

    private final Process process;
    private final String name;

    Jvm(List<String> flags, Class<?> main, String... arguments) throws IOException {
        List<String> command = new ArrayList<>();
        command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
        command.addAll(flags);
        command.addAll(List.of("-cp", System.getProperty("java.class.path"), main.getName()));
        command.addAll(List.of(arguments));
        this.process = new ProcessBuilder(command)
                .redirectError(ProcessBuilder.Redirect.INHERIT)
                .start();
        this.name = main.getSimpleName();
    }

    static Jvm withTheseFlags(Class<?> main, String... arguments) throws IOException {
        return new Jvm(ManagementFactory.getRuntimeMXBean().getInputArguments(), main, arguments);
    }

    /** Runs a program's body and exits, since the threads of servers and pools would keep its JVM alive. */
    static void exitAfter(Program program) {
        try {
            program.run();
            System.exit(0);
        } catch (Throwable e) {
            e.printStackTrace(System.err);
            System.exit(1);
        }
    }

    /** Waits until the JVM that started this one calls {@link #stop}, or dies. */
    static void awaitStop() throws IOException {
        System.in.transferTo(OutputStream.nullOutputStream());
    }

    /** Waits for a line that starts so, and returns the rest of it. Flags can make a JVM print other lines. */
    String await(String prefix) throws IOException {
        BufferedReader output = process.inputReader();
        for (String line = output.readLine(); line != null; line = output.readLine()) {
            if (line.startsWith(prefix)) {
                return line.substring(prefix.length());
            }
            System.err.println(line);
        }
        throw new IllegalStateException("The JVM of " + name + " ended before it printed '" + prefix + "'");
    }

    /** Waits for the end, and returns all that is unread. */
    String output() throws IOException, InterruptedException {
        try (BufferedReader output = process.inputReader()) {
            String text = output.lines().map(line -> line + "\n").collect(Collectors.joining());
            if (process.waitFor() != 0) {
                System.err.print(text); // what it measured before it failed
                throw new IllegalStateException("The JVM of " + name + " exited with status " + process.exitValue());
            }
            return text;
        }
    }

    void stop() throws IOException, InterruptedException {
        process.getOutputStream().close();
        System.err.print(output());
    }

    interface Program {
        void run() throws Exception;
    }
}
