package dev.timerwheel.bench.application;

import java.util.List;
import java.util.Locale;

/** Draws goodput over time as SVG. Each subject has a strip of its own, since lines at 0% or 100% would hide each other. */
final class Chart {

    private static final int WIDTH = 800;
    private static final int LEFT = 60;
    private static final int RIGHT = WIDTH - 24;
    private static final int FIRST_STRIP = 122;
    private static final int STRIP_HEIGHT = 52;
    private static final int STRIP_PITCH = 88;
    private static final int SECONDS_A_LABEL = 5;

    private final Svg svg = new Svg();
    private final Phases phases;

    private Chart(Phases phases) {
        this.phases = phases;
    }

    static String svg(List<Timeline> timelines, int rate) {
        return new Chart(timelines.get(0).phases()).draw(timelines, rate);
    }

    private String draw(List<Timeline> timelines, int rate) {
        int bottom = FIRST_STRIP + (timelines.size() - 1) * STRIP_PITCH + STRIP_HEIGHT;
        int height = bottom + 36;
        String title = "Healthy requests answered within " + Shop.LIMIT_MILLIS + " ms";
        svg.begin(WIDTH, height, title);
        svg.text("title", "start", LEFT, 32, title);
        svg.text(
                "note",
                "start",
                LEFT,
                52,
                "Spring Boot on PostgreSQL, a pool of 10 connections, " + rate + " requests a second");
        double faultLeft = x(phases.faultStart());
        double faultRight = x(phases.faultEnd());
        svg.box("fault", faultLeft, 68, faultRight - faultLeft, bottom - 68);
        svg.text("note", "middle", (faultLeft + faultRight) / 2, 86, "One request in 20 meets a lock or a 10 s query");
        for (int strip = 0; strip < timelines.size(); strip++) {
            strip(timelines.get(strip), FIRST_STRIP + strip * STRIP_PITCH);
        }
        for (int second = 0; second <= phases.end(); second += SECONDS_A_LABEL) {
            svg.text("note", "middle", x(second), bottom + 20, second + " s");
        }
        return svg.end();
    }

    private void strip(Timeline timeline, int top) {
        int floor = top + STRIP_HEIGHT;
        svg.text("name", "start", LEFT, top - 8, timeline.subject().title);
        svg.text(
                "share",
                "end",
                x(phases.faultEnd()) - 8,
                top - 8,
                Markdown.number(timeline.percentInTimeDuringFault(), 1) + "% in the fault");
        svg.text("note", "end", LEFT - 6, top + 9, "100%");
        svg.text("note", "end", LEFT - 6, floor, "0");
        svg.append(String.format(
                Locale.ROOT, "<path class='rule' d='M%1$d %3$dH%2$dM%1$d %4$dH%2$d'/>\n", LEFT, RIGHT, top, floor));
        svg.append("<path class='" + (timeline.isOurs() ? "ours" : "peer") + "' d='M" + LEFT + " " + floor);
        for (int step = 0; step * Timeline.STEP < phases.end(); step++) {
            double from = step * Timeline.STEP;
            double until = from + Timeline.STEP;
            svg.append(String.format(
                    Locale.ROOT,
                    "V%.1fH%.1f",
                    floor - STRIP_HEIGHT * timeline.percentInTime(from, until) / 100,
                    x(until)));
        }
        svg.append("V" + floor + "Z'/>\n");
    }

    private double x(double seconds) {
        return LEFT + (RIGHT - LEFT) * seconds / phases.end();
    }
}
