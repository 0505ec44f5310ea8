package dev.timerwheel.bench.application;

import java.util.Locale;

/** The text of a chart, for a light page and a dark one. */
final class Svg {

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

    void begin(int width, int height, String title) {
        svg.append(String.format(
                Locale.ROOT,
                "<svg xmlns='http://www.w3.org/2000/svg' width='%1$d' height='%2$d' viewBox='0 0 %1$d %2$d' role='img'>\n<title>%3$s</title>\n",
                width,
                height,
                title));
        svg.append(STYLE);
        box("card", 0.5, 0.5, width - 1, height - 1);
    }

    void append(String element) {
        svg.append(element);
    }

    String end() {
        return svg + "</svg>\n";
    }

    void box(String style, double x, double y, double width, double height) {
        svg.append(String.format(
                Locale.ROOT,
                "<rect class='%s' x='%.1f' y='%.1f' width='%.1f' height='%.1f' rx='4'/>\n",
                style,
                x,
                y,
                width,
                height));
    }

    void text(String style, String anchor, double x, int y, String words) {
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
