package dev.timerwheel.bench.application;

import java.util.Locale;

/** Prints the parts of a report. */
final class Markdown {

    private Markdown() {}

    static void heading(String... cells) {
        System.out.println();
        row(cells);
        System.out.println("|---" + "|--:".repeat(cells.length - 1) + "|");
    }

    static void row(String... cells) {
        System.out.println("| " + String.join(" | ", cells) + " |");
    }

    static void paragraph(String words) {
        System.out.println();
        System.out.println(words);
    }

    static String number(double value, int decimals) {
        return String.format(Locale.ROOT, "%,." + decimals + "f", value);
    }

    static String verdict(String target, boolean met) {
        return target + (met ? ": met" : ": **missed**");
    }
}
