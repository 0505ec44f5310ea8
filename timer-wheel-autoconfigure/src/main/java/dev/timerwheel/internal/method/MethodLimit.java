package dev.timerwheel.internal.method;

import dev.timerwheel.TimeoutMode;
import dev.timerwheel.WheelTimeout;
import dev.timerwheel.internal.call.Policy;
import dev.timerwheel.internal.limits.DeclaredLimit;
import dev.timerwheel.internal.limits.InvalidLimitException;
import dev.timerwheel.internal.limits.LimitText;
import dev.timerwheel.internal.limits.Limits;
import dev.timerwheel.internal.tx.Transactions;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.springframework.util.StringValueResolver;

/**
 * Reads a method's annotation into its {@link DeclaredLimit}. It refuses a limit or a mode that cannot apply to the method,
 * whether that comes at start-up, in a refresh or from an operator. Thread-safe.
 */
final class MethodLimit {

    final DeclaredLimit declared;

    private final AnnotatedMethod method;
    private final Limits limits;
    private final StringValueResolver placeholders;
    private final String name;

    // What the advice around the method is known to be. Written when a bean gets its proxy.
    private volatile boolean lacksAsync;
    private volatile boolean underTransaction;

    /** @throws InvalidTimeoutException if the method cannot be bounded as its annotation and the properties ask */
    MethodLimit(AnnotatedMethod method, Limits limits, StringValueResolver placeholders) {
        method.requireInterceptable();
        this.method = method;
        this.limits = limits;
        this.placeholders = placeholders;
        this.name = nameOf(method, placeholders);
        this.underTransaction = Transactions.isAnnotated(method.method(), method.owner());
        Policy policy = read();
        check(policy);
        // Until @Async is seen in a proxy, an operator cannot give a limit to a plain Future that has none.
        this.lacksAsync = policy.limit() == null;
        this.declared = limits.declare(name, policy, this::check);
        limits.onRefresh("the limit and mode of " + name, this::refresh);
    }

    static String nameOf(AnnotatedMethod method, StringValueResolver placeholders) {
        String name = resolve(method, method.annotation().name(), placeholders);
        return name.isEmpty() ? method.label() : name;
    }

    /** Checks the limit again, now that the advice around the method is known. */
    void checkUnder(boolean async, boolean transaction) {
        lacksAsync = !async;
        if (transaction) {
            underTransaction = true;
        }
        check(declared.configured());
    }

    private void refresh() {
        String next = nameOf(method, placeholders);
        if (!next.equals(name)) {
            throw method.mistake("would be renamed to " + next, "Restart the application to change a name.");
        }
        declared.change(read());
    }

    private Policy read() {
        WheelTimeout annotation = method.annotation();
        String value = resolve(method, annotation.value(), placeholders);
        String idle = resolve(method, annotation.idle(), placeholders);
        try {
            if (value.isEmpty() && idle.isEmpty() && !limits.setsLimit(name)) {
                throw method.mistake(
                        "has no limit",
                        "Give it one, as in @WheelTimeout(\"2s\"), or set " + Limits.LIMIT + "." + name + ".");
            }
            Policy own = new Policy(
                    parse("the limit", value),
                    parse("the idle limit", idle),
                    annotation.mode(),
                    Policy.ANNOTATION,
                    false);
            return limits.resolve(name, own);
        } catch (InvalidLimitException e) {
            throw method.mistake("has " + e.subject + ", which " + e.problem, e.fix);
        }
    }

    private void check(Policy policy) {
        Shape shape = Shape.of(method);
        if (policy.idle() != null && !shape.isStream()) {
            throw method.mistake(
                    "sets 'idle', but the method returns no stream",
                    "Remove 'idle' and use 'value', or return a Flux or a Flow.");
        }
        List<String> missing = shape.missingLibraries();
        if (!policy.isEnforced() && (shape == Shape.UNBOUNDED || !missing.isEmpty())) {
            return;
        }
        if (!missing.isEmpty()) {
            throw method.mistake(
                    "needs a library that is not on the classpath", "Add " + String.join(" and ", missing) + ".");
        }
        if (shape == Shape.UNBOUNDED || (shape == Shape.FUTURE && lacksAsync && policy.limit() != null)) {
            throw method.mistake(
                    "cannot bound the return type " + Shape.resultOf(method.method(), method.owner())
                            + ", whose work goes on after the method has returned",
                    "Return a finished value, a CompletableFuture, a CompletionStage, a Mono, a Flux or a Flow.");
        }
        if (policy.mode() == TimeoutMode.ABANDON) {
            checkAbandon(shape, limits.describeMode(name, policy.mode()));
        }
    }

    private void checkAbandon(Shape shape, String mode) {
        if (shape != Shape.BLOCKING) {
            throw method.mistake(
                    "has " + mode + ", which is for blocking methods only",
                    "Use INTERRUPT: a future, a stream or a coroutine is cancelled at its limit in that mode.");
        }
        if (underTransaction) {
            throw method.mistake(
                    "has " + mode + ", but the method is @Transactional: it could commit after its caller had left",
                    "Use INTERRUPT or COOPERATIVE, or move the code that cannot be stopped out of the transaction.");
        }
    }

    private static @Nullable Duration parse(String what, String text) {
        return text.isEmpty() ? null : LimitText.parse(text, what + " '" + text + "'");
    }

    private static String resolve(AnnotatedMethod method, String text, StringValueResolver placeholders) {
        String resolved;
        try {
            resolved = Objects.requireNonNullElse(placeholders.resolveStringValue(text), "");
        } catch (IllegalArgumentException e) {
            resolved = text;
        }
        // Without a placeholder configurer, Spring too leaves what it cannot resolve in place.
        if (resolved.contains("${")) {
            throw method.mistake(
                    "has '" + text + "', which cannot be resolved",
                    "Set that property, or give the placeholder a default, as in ${my.limit:2s}.");
        }
        return resolved.strip();
    }
}
