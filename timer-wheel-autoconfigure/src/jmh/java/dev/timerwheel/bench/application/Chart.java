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

    /** It has a background of its own, because a page's theme need not be the one that the browser prefers. */
    private static final String STYLE = """
            <style>
            text { font: 14px system-ui, 'Segoe UI', Helvetica, Arial, sans-serif; fill: #1f2328 }
            .title { font-size: 18px } .title, .name { font-weight: 600 } .note { font-size: 13px; fill: #59636e }
            .card { fill: #fff; stroke: #d1d9e0 } .rule { stroke: #d1d9e0 } .fault { fill: #f85149; opacity: .13 }
            .ours { fill: #1f883d } .peer { fill: #818b98 }
            @media (prefers-color-scheme: dark) {
              text { fill: #f0f6fc } .note { fill: #9198a1 } .card { fill: #0d1117; stroke: #3d444d } .rule { stroke: #3d444d }
              .fault { opacity: .2 } .ours { fill: #3fb950 }
            }
            </style>
            """;

    private final StringBuilder svg = new StringBuilder();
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
        svg.append(String.format(
                Locale.ROOT,
                "<svg xmlns='http://www.w3.org/2000/svg' width='%1$d' height='%2$d' viewBox='0 0 %1$d %2$d' role='img'>\n<title>%3$s</title>\n",
                WIDTH,
                height,
                title));
        svg.append(STYLE);
        box("card", 0.5, 0.5, WIDTH - 1, height - 1);
        text("title", "start", LEFT, 32, title);
        text(
                "note",
                "start",
                LEFT,
                52,
                "Spring Boot on PostgreSQL, a pool of 10 connections, " + rate + " requests a second");
        double faultLeft = x(phases.faultStart());
        double faultRight = x(phases.faultEnd());
        box("fault", faultLeft, 68, faultRight - faultLeft, bottom - 68);
        text("note", "middle", (faultLeft + faultRight) / 2, 86, "One request in 20 meets a lock or a 10 s query");
        for (int strip = 0; strip < timelines.size(); strip++) {
            strip(timelines.get(strip), FIRST_STRIP + strip * STRIP_PITCH);
        }
        for (int second = 0; second <= phases.end(); second += SECONDS_A_LABEL) {
            text("note", "middle", x(second), bottom + 20, second + " s");
        }
        return svg.append("</svg>\n").toString();
    }

    private void strip(Timeline timeline, int top) {
        int floor = top + STRIP_HEIGHT;
        text("name", "start", LEFT, top - 8, timeline.subject().title);
        text(
                "share",
                "end",
                x(phases.faultEnd()) - 8,
                top - 8,
                Markdown.number(timeline.percentInTimeDuringFault(), 1) + "% in the fault");
        text("note", "end", LEFT - 6, top + 9, "100%");
        text("note", "end", LEFT - 6, floor, "0");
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

    private void box(String style, double x, double y, double width, double height) {
        svg.append(String.format(
                Locale.ROOT,
                "<rect class='%s' x='%.1f' y='%.1f' width='%.1f' height='%.1f' rx='4'/>\n",
                style,
                x,
                y,
                width,
                height));
    }

    private void text(String style, String anchor, double x, int y, String words) {
        svg.append(String.format(
                Locale.ROOT,
                "<text class='%s' text-anchor='%s' x='%.1f' y='%d'>%s</text>\n",
                style,
                anchor,
                x,
                y,
                words));
    }
}
