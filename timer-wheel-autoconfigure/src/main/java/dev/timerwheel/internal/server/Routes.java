package dev.timerwheel.internal.server;

import dev.timerwheel.internal.call.CallSite;
import dev.timerwheel.internal.limits.DeclaredLimit;
import dev.timerwheel.internal.limits.Limits;
import dev.timerwheel.internal.server.RequestCall.Stage;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.http.server.PathContainer;
import org.springframework.web.util.pattern.PathPattern;

/** Finds the limit of a request's route, and reads the routes again after a refresh. Thread-safe. */
final class Routes {

    /** Of equal paths, one for given methods comes before one for all, and one for HEAD before one for GET. */
    private static final Comparator<Rule> MOST_SPECIFIC_FIRST = Comparator.comparing(
                    (Rule rule) -> WebRoute.shape(rule.path()), PathPattern.SPECIFICITY_COMPARATOR)
            .thenComparing(rule -> rule.route().methods().isEmpty())
            .thenComparing(rule -> !rule.route().methods().contains("HEAD"));

    private final Limits limits;
    private final Predicate<PathContainer> isActuatorPath;
    private final Map<String, DeclaredLimit> byName = new HashMap<>(); // guarded by this object's monitor

    private volatile Table table = new Table(List.of(), null); // replaced under that monitor

    Routes(RouteReader reader, Limits limits, Predicate<PathContainer> isActuatorPath) {
        this.limits = limits;
        this.isActuatorPath = isActuatorPath;
        declare(reader.read(), false);
        limits.onRefresh("the routes", () -> declare(reader.read(), true));
    }

    /** @param path without the context path, or null if no route may apply. It is parsed only if there are routes. */
    @Nullable
    Stage find(String method, Supplier<@Nullable PathContainer> path) {
        Table now = table;
        PathContainer parsed = now.rules().isEmpty() && now.otherwise() == null ? null : path.get();
        if (parsed == null) {
            return null;
        }
        for (Rule rule : now.rules()) {
            if (rule.route().takes(method) && rule.path().matches(parsed)) {
                // A pattern may cover Actuator's paths, which must answer during an overload.
                CallSite site = rule.limit().site();
                return new Stage(
                        isActuatorPath.test(parsed) ? site.neverRefusing() : site,
                        rule.limit().policy());
            }
        }
        DeclaredLimit otherwise = now.otherwise();
        return otherwise == null || isActuatorPath.test(parsed)
                ? null
                : new Stage(otherwise.site(), otherwise.policy());
    }

    private synchronized void declare(List<WebRoute> routes, boolean refreshing) {
        Map<String, DeclaredLimit> gone = new HashMap<>(byName);
        List<Rule> rules = new ArrayList<>();
        DeclaredLimit otherwise = null;
        for (WebRoute route : routes) {
            // A route that a refresh adds begins without a limit, so that the log tells of the change.
            DeclaredLimit limit = byName.computeIfAbsent(
                    route.name(),
                    name -> limits.declare(name, refreshing ? WebRoute.NO_LIMIT : route.policy(), any -> {}));
            limit.change(route.policy());
            gone.remove(route.name());
            route.paths().forEach(path -> rules.add(new Rule(path, route, limit)));
            otherwise = route.paths().isEmpty() ? limit : otherwise;
        }
        rules.sort(MOST_SPECIFIC_FIRST);
        table = new Table(rules, otherwise);
        gone.values().forEach(limit -> limit.change(WebRoute.NO_LIMIT));
    }

    private record Rule(PathPattern path, WebRoute route, DeclaredLimit limit) {}

    private record Table(List<Rule> rules, @Nullable DeclaredLimit otherwise) {}
}
