package dev.timerwheel.internal.server;

import dev.timerwheel.TimeoutMode;
import dev.timerwheel.TimerWheel;
import dev.timerwheel.internal.WheelInternals;
import dev.timerwheel.internal.call.CallSite;
import dev.timerwheel.internal.call.Policy;
import dev.timerwheel.internal.limits.LimitText;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Supplier;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.http.server.PathContainer;
import org.springframework.web.util.pattern.PathPattern;

/** Internal: finds the limit of a request, and reads the routes again when Spring Cloud says so. Thread-safe. */
public final class Routes {

    private static final Log LOG = LogFactory.getLog(Routes.class);

    private static final Policy REMOVED = new Policy(null, null, TimeoutMode.INTERRUPT, "property", false);

    /** Of equal paths, one for given methods comes before one for all, and one for HEAD before one for GET. */
    private static final Comparator<Rule> MOST_SPECIFIC_FIRST = Comparator.comparing(
                    (Rule rule) -> Route.shape(rule.path()), PathPattern.SPECIFICITY_COMPARATOR)
            .thenComparing(rule -> rule.route().methods().isEmpty())
            .thenComparing(rule -> !rule.route().methods().contains("HEAD"));

    private final Supplier<TimerWheel> wheel;
    private final RouteReader reader;
    private final @Nullable ActuatorPaths actuator;

    private volatile Table table; // replaced under this object's monitor

    public Routes(Supplier<TimerWheel> wheel, RouteReader reader, @Nullable ActuatorPaths actuator) {
        this.wheel = wheel;
        this.reader = reader;
        this.actuator = actuator;
        this.table = declare(reader.read());
    }

    boolean isEmpty() {
        return table.byName().isEmpty();
    }

    /** @param path without the context path */
    @Nullable
    Limit find(String method, PathContainer path) {
        Table now = table;
        for (Rule rule : now.rules()) {
            if (rule.route().takes(method) && rule.path().matches(path)) {
                return now.byName().get(rule.route().name());
            }
        }
        return now.otherwise() == null || (actuator != null && actuator.contains(path)) ? null : now.otherwise();
    }

    synchronized void refresh() {
        List<Route> routes = reader.read();
        Map<String, Limit> before = new HashMap<>(table.byName());
        table = declare(routes);
        for (Route route : routes) {
            Limit old = before.remove(route.name());
            if (old == null || !old.declared().equals(route.policy())) {
                logChange(route.name(), old == null ? REMOVED : old.declared(), route.policy());
            }
        }
        before.forEach((name, gone) -> {
            Objects.requireNonNull(gone.site().stats()).declare(REMOVED);
            logChange(name, gone.declared(), REMOVED);
        });
    }

    private Table declare(List<Route> routes) {
        Map<String, Limit> byName = new HashMap<>();
        List<Rule> rules = new ArrayList<>();
        Limit otherwise = null;
        for (Route route : routes) {
            Limit limit = new Limit(WheelInternals.of(wheel.get()).guard().named(route.name()), route.policy());
            Objects.requireNonNull(limit.site().stats()).declare(route.policy());
            byName.put(route.name(), limit);
            route.paths().forEach(path -> rules.add(new Rule(path, route)));
            if (route.paths().isEmpty()) {
                otherwise = limit;
            }
        }
        rules.sort(MOST_SPECIFIC_FIRST);
        return new Table(byName, rules, otherwise);
    }

    private static void logChange(String name, Policy from, Policy to) {
        LOG.info("A refresh changed the limit of " + name + " from " + LimitText.format(from) + " to "
                + LimitText.format(to) + ".");
    }

    /** Where the requests of one route are counted, and what the properties say of them. */
    record Limit(CallSite site, Policy declared) {

        /** Returns the policy for a request that starts now. */
        Policy policy() {
            return site.policy(declared);
        }
    }

    private record Rule(PathPattern path, Route route) {}

    private record Table(
            Map<String, Limit> byName,
            List<Rule> rules,
            @Nullable Limit otherwise) {}
}
