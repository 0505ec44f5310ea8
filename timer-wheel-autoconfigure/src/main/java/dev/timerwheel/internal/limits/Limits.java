package dev.timerwheel.internal.limits;

import dev.timerwheel.TimeoutMode;
import dev.timerwheel.TimerWheel;
import dev.timerwheel.internal.WheelInternals;
import dev.timerwheel.internal.call.CallRegistry;
import dev.timerwheel.internal.call.Policy;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Queue;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.core.env.Environment;

/** Applies the properties under {@code timer-wheel.timeouts} to limits, and again after a refresh. Thread-safe. */
public final class Limits {

    public static final String LIMIT = "timer-wheel.timeouts.limit";

    static final Log LOG = LogFactory.getLog(Limits.class);

    private static final String MODE = "timer-wheel.timeouts.mode";
    private static final String REPORT_ONLY = "timer-wheel.timeouts.report-only";
    private static final String NEVER_REFUSED = "timer-wheel.overload.exclude";

    private final Environment environment;
    private final Supplier<TimerWheel> wheel;
    private final Set<String> names = ConcurrentHashMap.newKeySet();
    private final Queue<DeclaredLimit> declared = new ConcurrentLinkedQueue<>();
    private final Queue<Runnable> refreshTasks = new ConcurrentLinkedQueue<>();
    private final List<CallRegistry> registries = new CopyOnWriteArrayList<>();

    // Replaced under this object's monitor.
    private volatile List<NamedProperty> properties;
    private volatile NameList reportOnly;
    private volatile NameList neverRefused;

    private volatile boolean wheelReady;

    public Limits(Environment environment, Supplier<TimerWheel> wheel) {
        this.environment = environment;
        this.wheel = wheel;
        this.properties = readProperties(environment);
        this.reportOnly = NameList.read(REPORT_ONLY, environment);
        this.neverRefused = readNeverRefused(environment);
    }

    /**
     * Returns a method's or a route's own policy with the limit and the mode that properties set for its name.
     *
     * @throws InvalidLimitException naming the property, if it cannot be used
     */
    public Policy resolve(String name, Policy own) {
        NamedProperty limit = find(LIMIT, name);
        NamedProperty mode = find(MODE, name);
        Policy policy = mode == null ? own : own.with(parse(mode));
        return limit == null
                ? policy
                : policy.withLimit(LimitText.parse(limit.value(), "the limit " + limit.quoted()), Policy.PROPERTY);
    }

    public boolean setsLimit(String name) {
        return find(LIMIT, name) != null;
    }

    /** Returns the mode and, if a property sets it, that property, for a message. */
    public String describeMode(String name, TimeoutMode mode) {
        NamedProperty property = find(MODE, name);
        return "the mode " + (property == null ? mode : property.quoted());
    }

    /**
     * Lists a limit under its name.
     *
     * @param policy from {@link #resolve}
     * @param check throws if the calls could not be held to a policy that a refresh or an operator asks for
     */
    public DeclaredLimit declare(String name, Policy policy, Consumer<Policy> check) {
        DeclaredLimit limit = new DeclaredLimit(
                name,
                policy,
                check,
                () -> WheelInternals.of(wheel.get()).guard().named(name));
        declared.add(limit);
        if (wheelReady) {
            limit.publish();
        }
        return limit;
    }

    /** Notes that a name is in use, although its limit is not declared yet. */
    public void reserve(String name) {
        names.add(name);
    }

    /** Runs the task after each refresh. If it throws, the log says that {@code what} was left unchanged. */
    public void onRefresh(String what, Runnable task) {
        refreshTasks.add(() -> keepOldIfBad(what, task));
    }

    public void warnOfUnusedProperties() {
        unusedProperties().forEach(Limits::warnOfUnused);
    }

    /** Throws if a method of this name could not be held to the limit. */
    void check(String name, Duration duration) {
        declared.stream()
                .filter(limit -> limit.name().equals(name))
                .forEach(limit -> limit.check.accept(limit.configured().withLimit(duration, Policy.ENDPOINT)));
    }

    /** Tells a wheel, before its first call, whose limits are only measured and whose calls are never refused. */
    void add(TimerWheel added) {
        CallRegistry calls = WheelInternals.of(added).guard().calls();
        registries.add(calls);
        applyTo(calls);
    }

    /** Lists the limits that were declared while the wheel could not be asked for. */
    void publish() {
        wheelReady = true;
        declared.forEach(DeclaredLimit::publish);
    }

    /** Applies the lists to the names that are known by now. A misspelt one leaves a limit enforced, and is warned of. */
    synchronized void applyNameLists() {
        registries.forEach(this::applyTo);
        for (NameList list : List.of(reportOnly, neverRefused)) {
            for (String entry : list.unknownTo(registries)) {
                LOG.warn(list.property() + " lists '" + entry + "', but no timeout has that name so far. Unless a "
                        + "template takes the name later, this has no effect. Separate names with commas.");
            }
        }
    }

    synchronized void refresh() {
        List<String> unusedBefore = unusedProperties();
        refreshNameLists();
        keepOldIfBad("the timeouts' properties", () -> properties = readProperties(environment));
        refreshTasks.forEach(Runnable::run);
        unusedProperties().stream()
                .filter(unused -> !unusedBefore.contains(unused))
                .forEach(Limits::warnOfUnused);
    }

    private void refreshNameLists() {
        List<NameList> before = List.of(reportOnly, neverRefused);
        keepOldIfBad(
                "the report-only names",
                () -> reportOnly = logChange(reportOnly, NameList.read(REPORT_ONLY, environment)));
        keepOldIfBad(
                "the names that are never refused",
                () -> neverRefused = logChange(neverRefused, readNeverRefused(environment)));
        if (!before.equals(List.of(reportOnly, neverRefused))) {
            applyNameLists();
        }
    }

    private void applyTo(CallRegistry calls) {
        calls.reportOnly(reportOnly.in(calls));
        calls.neverRefuse(neverRefused.in(calls));
    }

    private static NameList logChange(NameList from, NameList to) {
        if (!from.equals(to)) {
            LOG.info("A refresh changed " + to.property() + " from " + from.entries() + " to " + to.entries() + ".");
        }
        return to;
    }

    private static NameList readNeverRefused(Environment environment) {
        return Binder.get(environment)
                        .bind("timer-wheel.overload.enabled", Boolean.class)
                        .orElse(true)
                ? NameList.read(NEVER_REFUSED, environment)
                : NameList.all(NEVER_REFUSED);
    }

    /** Returns the property in force. Names such as {@code v1-1} and {@code v11} are refused rather than mixed up. */
    private @Nullable NamedProperty find(String prefix, String name) {
        reserve(name);
        List<NamedProperty> matches = properties.stream()
                .filter(property -> property.prefix().equals(prefix) && property.matches(name))
                .toList();
        if (matches.isEmpty()) {
            return null;
        }
        NamedProperty first = matches.get(0);
        Set<String> alike = new TreeSet<>(names);
        alike.removeIf(other -> !first.matches(other));
        if (alike.size() > 1) {
            throw ambiguous(first, "would apply to each of " + alike, "Rename one of them");
        }
        if (matches.size() > 1 && !first.variable() && matches.get(1).source().equals(first.source())) {
            throw ambiguous(first, "is for the same name as " + matches.get(1).fullName(), "Remove one of them");
        }
        return first;
    }

    private static InvalidLimitException ambiguous(NamedProperty property, String problem, String fix) {
        return new InvalidLimitException(
                "the value " + property.quoted(),
                problem,
                fix + ": properties cannot tell names apart by case or dashes.");
    }

    private List<String> unusedProperties() {
        return properties.stream()
                .filter(property -> names.stream().noneMatch(property::matches))
                .map(NamedProperty::fullName)
                .distinct()
                .toList();
    }

    private static List<NamedProperty> readProperties(Environment environment) {
        return Stream.of(LIMIT, MODE)
                .flatMap(prefix -> NamedProperty.readAll(environment, prefix).stream())
                .toList();
    }

    private static TimeoutMode parse(NamedProperty mode) {
        try {
            return TimeoutMode.valueOf(LimitText.strip(mode.value()).toUpperCase(Locale.ROOT));
        } catch (IllegalArgumentException e) {
            throw new InvalidLimitException(
                    "the mode " + mode.quoted(), "does not exist", "Write interrupt, cooperative or abandon.");
        }
    }

    private static void warnOfUnused(String property) {
        LOG.warn("The property " + property + " has no effect: no @WheelTimeout or route has that name. "
                + "A name is SimpleClassName.method, unless the annotation gives another.");
    }

    private static void keepOldIfBad(String what, Runnable change) {
        try {
            change.run();
        } catch (RuntimeException e) {
            LOG.error("A refresh left " + what + " unchanged: " + e.getMessage());
        }
    }
}
