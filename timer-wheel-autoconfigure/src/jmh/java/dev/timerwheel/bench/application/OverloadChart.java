package dev.timerwheel.bench.application;

import java.util.Locale;
import java.util.Map;
import java.util.SortedMap;

/** Draws answers against offered load. Each subject has a panel of its own, since level lines would hide each other. */
final class OverloadChart {

    private static final int COLUMNS = 3;
    private static final int LEFT = 50;
    private static final int TOP = 100;
    private static final int PANEL_WIDTH = 205;
    private static final int PANEL_HEIGHT = 80;
    private static final int COLUMN_PITCH = 255;
    private static final int ROW_PITCH = 140;
    private static final int MOST_OFFERED = 150;

    private OverloadChart() {}

    /** Takes each subject's answers a second, by the requests a second that it was offered. */
    static String svg(Map<Defence, SortedMap<Double, Double>> curves) {
        Svg svg = new Svg();
        String title = "Answers within 1 s, against the requests offered";
        svg.begin(800, TOP - 20 + (curves.size() + COLUMNS - 1) / COLUMNS * ROW_PITCH, title);
        svg.text("title", "start", LEFT, 32, title);
        svg.text("note", "start", LEFT, 52, "Both are a second. A pool of 6 connections has room for 30");
        int panel = 0;
        for (var curve : curves.entrySet()) {
            int left = LEFT + panel % COLUMNS * COLUMN_PITCH;
            int floor = TOP + panel / COLUMNS * ROW_PITCH + PANEL_HEIGHT;
            panel(svg, curve.getKey(), curve.getValue(), left, floor);
            panel++;
        }
        return svg.end();
    }

    private static void panel(Svg svg, Defence defence, SortedMap<Double, Double> curve, int left, int floor) {
        int top = floor - PANEL_HEIGHT;
        svg.text("name", "start", left, top - 10, defence.title.replace("`", ""));
        svg.text("note", "end", left - 6, top + 5, "30");
        svg.text("note", "end", left - 6, floor, "0");
        for (int offered = 30; offered <= MOST_OFFERED; offered += 60) {
            svg.text("note", "middle", left + (double) PANEL_WIDTH * offered / MOST_OFFERED, floor + 18, "" + offered);
        }
        svg.append(String.format(
                Locale.ROOT,
                "<path class='rule' d='M%1$d %2$dh%4$dM%1$d %3$dh%4$d'/>\n",
                left,
                top,
                floor,
                PANEL_WIDTH));
        svg.append("<path class='" + (defence == Defence.WHEEL ? "ours" : "peer") + "' d='M" + left + " " + floor);
        curve.forEach((offered, answered) -> svg.append(String.format(
                Locale.ROOT,
                "L%.1f %.1f",
                left + PANEL_WIDTH * offered / MOST_OFFERED,
                floor - PANEL_HEIGHT * answered / OverloadCase.CAPACITY)));
        svg.append("V" + floor + "Z'/>\n");
    }
}
