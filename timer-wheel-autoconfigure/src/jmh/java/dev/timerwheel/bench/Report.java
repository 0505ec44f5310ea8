package dev.timerwheel.bench;

import com.sun.management.OperatingSystemMXBean;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.math.BigDecimal;
import java.math.MathContext;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;

/** Writes a run as Markdown: the machine, the ratios and targets, and a table for each workload. */
final class Report {

    /** Below this a figure is noise, and a ratio with it would mean nothing. */
    private static final double LEAST_COMPARABLE = 0.01;

    private final Results results;
    private final StringBuilder text = new StringBuilder();

    Report(Results results) {
        this.results = results;
    }

    String markdown(Settings settings, Duration duration) {
        paragraph(machine(settings, duration));
        if (settings.smoke()) {
            paragraph("**A smoke run: these figures mean nothing.**");
        }
        if (!results.failures().isEmpty()) {
            paragraph("**Failed:** "
                    + String.join(
                            "; ",
                            results.failures().stream().map(Trial::toString).toList()));
        }
        targets();
        for (Workload workload : Workload.values()) {
            figures(workload);
        }
        return text.toString();
    }

    private void targets() {
        List<Targets.Line> lines = new Targets(results).lines();
        if (lines.isEmpty()) {
            return;
        }
        paragraph("The ratio is the best peer's figure over ours: above 1, Timer Wheel is ahead.");
        heading(List.of("Workload", "Timer Wheel", "Best peer", "Ratio", "Must reach", "Aim for"));
        for (Targets.Line line : lines) {
            boolean comparable = line.ours() >= LEAST_COMPARABLE && line.peers() >= LEAST_COMPARABLE;
            row(List.of(
                    line.title(),
                    number(line.ours()),
                    Double.isNaN(line.peers()) ? "" : number(line.peers()) + " (" + line.peer() + ")",
                    comparable ? String.format(Locale.ROOT, "%.2fx", line.peers() / line.ours()) : "",
                    line.must(),
                    line.aim()));
        }
    }

    private void figures(Workload workload) {
        List<Trial> trials = results.trials(workload);
        if (trials.isEmpty()) {
            return;
        }
        List<Metric> metrics = Arrays.stream(Metric.values())
                .filter(metric -> !Double.isNaN(results.of(trials.get(0), metric)))
                .toList();
        paragraph(
                "**" + workload.id() + "**: " + workload.describe(trials.get(0).size()));
        heading(Stream.concat(Stream.of("Subject"), metrics.stream().map(metric -> metric.heading))
                .toList());
        for (Trial trial : trials) {
            List<String> cells = new ArrayList<>();
            cells.add(trial.subject().label
                    + (workload.sizes().size() > 1 ? String.format(Locale.ROOT, ", %,d pending", trial.size()) : ""));
            metrics.forEach(metric -> cells.add(withRange(trial, metric)));
            row(cells);
        }
    }

    private String withRange(Trial trial, Metric metric) {
        Samples turns = results.turns(trial, metric);
        String least = number(turns.least());
        String most = number(turns.quantile(1));
        return number(results.of(trial, metric)) + (least.equals(most) ? "" : " (" + least + " to " + most + ")");
    }

    private void paragraph(String words) {
        text.append('\n').append(words).append('\n');
    }

    private void heading(List<String> cells) {
        text.append('\n');
        row(cells);
        text.append("|---".repeat(cells.size())).append("|\n");
    }

    private void row(List<String> cells) {
        text.append("| ").append(String.join(" | ", cells)).append(" |\n");
    }

    /** Three significant digits, and never 0 for a figure that is not. */
    private static String number(double value) {
        if (value != 0 && Math.abs(value) < LEAST_COMPARABLE) {
            return "about 0";
        }
        if (Math.abs(value) >= 100) {
            return String.format(Locale.ROOT, "%,.0f", value);
        }
        return BigDecimal.valueOf(value)
                .round(new MathContext(3))
                .stripTrailingZeros()
                .toPlainString();
    }

    private static String machine(Settings settings, Duration duration) {
        OperatingSystemMXBean system = ManagementFactory.getPlatformMXBean(OperatingSystemMXBean.class);
        return String.format(
                Locale.ROOT,
                "%s, %d cores, %.0f GiB, %s %s. %s %s with `%s`%s. The run took %d s.",
                processor(system),
                system.getAvailableProcessors(),
                system.getTotalMemorySize() / (double) (1 << 30),
                system.getName(),
                system.getVersion(),
                System.getProperty("java.vm.name"),
                Runtime.version(),
                String.join(" ", settings.flags()),
                settings.jmhArguments().isEmpty()
                        ? ""
                        : ", JMH with `" + String.join(" ", settings.jmhArguments()) + "`",
                duration.toSeconds());
    }

    private static String processor(OperatingSystemMXBean system) {
        try (Stream<String> lines = Files.lines(Path.of("/proc/cpuinfo"))) {
            return lines.filter(line -> line.startsWith("model name"))
                    .map(line -> line.substring(line.indexOf(':') + 1).strip())
                    .findFirst()
                    .orElse(system.getArch());
        } catch (IOException notLinux) {
            return system.getArch();
        }
    }
}
