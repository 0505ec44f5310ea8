package dev.timerwheel.internal.observe;

import java.util.Arrays;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Picks the frames that the application's authors wrote out of a stack. */
final class ApplicationFrames {

    private static final int MOST = 8;

    /** The start of a package name that tells its owner: {@code com.acme}, or {@code io.github.someone}. */
    private static final Pattern OWNER = Pattern.compile("[^.]+\\.(git(hub|lab)\\.)?[^.]+\\.");

    /** Lambdas, and the proxies of CGLIB and the JDK, which may lie in the application's own packages. */
    private static final Pattern GENERATED = Pattern.compile("\\$\\$|\\$Proxy\\d+$");

    private static final List<String> PLATFORM = List.of(
            "java.",
            "javax.",
            "jakarta.",
            "jdk.",
            "sun.",
            "com.sun.",
            "kotlin.",
            "kotlinx.",
            "reactor.",
            "org.springframework.",
            "dev.timerwheel.");

    private final List<String> packages;
    private final List<String> owners;

    /** @param packages those that Boot knows as the application's */
    ApplicationFrames(List<String> packages) {
        this.packages = packages.stream().map(name -> name + ".").toList();
        this.owners = this.packages.stream()
                .map(OWNER::matcher)
                .filter(Matcher::lookingAt)
                .map(Matcher::group)
                .toList();
    }

    /** Returns the innermost ones, innermost first. If none is known to be the application's, a library's will do. */
    List<String> of(StackTraceElement[] stack) {
        List<String> own = format(written(stack).filter(frame -> isIn(packages, frame) || isIn(owners, frame)));
        return own.isEmpty() ? format(written(stack)) : own;
    }

    private Stream<StackTraceElement> written(StackTraceElement[] stack) {
        return Arrays.stream(stack)
                .filter(frame -> !GENERATED.matcher(frame.getClassName()).find())
                .filter(frame -> isIn(packages, frame) || !isIn(PLATFORM, frame));
    }

    private static boolean isIn(List<String> prefixes, StackTraceElement frame) {
        return prefixes.stream().anyMatch(frame.getClassName()::startsWith);
    }

    /** A frame's own text would begin with its class loader and module. */
    private static List<String> format(Stream<StackTraceElement> frames) {
        return frames.limit(MOST)
                .map(frame -> new StackTraceElement(
                                frame.getClassName(), frame.getMethodName(), frame.getFileName(), frame.getLineNumber())
                        .toString())
                .toList();
    }
}
