package dev.timerwheel.internal.server;

import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toSet;

import dev.timerwheel.TimeoutMode;
import dev.timerwheel.internal.call.Policy;
import dev.timerwheel.internal.limits.LimitText;
import dev.timerwheel.internal.limits.Limits;
import dev.timerwheel.internal.limits.NamedProperty;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.boot.context.properties.source.InvalidConfigurationPropertyValueException;
import org.springframework.core.env.Environment;
import org.springframework.http.HttpMethod;
import org.springframework.web.util.pattern.PathPattern;
import org.springframework.web.util.pattern.PathPatternParser;
import org.springframework.web.util.pattern.PatternParseException;

/** Turns properties into routes, and refuses those that could not work. */
final class RouteReader {

    private static final String ROUTES = "timer-wheel.web.routes";
    private static final String OTHER_REQUESTS = "timer-wheel.web.limit";
    private static final String OTHER_REQUESTS_NAME = "http";

    // The name may have dots in it, and an element of a list has an index after it.
    private static final Pattern KEY =
            Pattern.compile("(.+)\\.(paths|methods|limit|mode)(?:\\.\\d+|\\[\\d+])?", Pattern.CASE_INSENSITIVE);
    private static final Pattern COMMA_OUTSIDE_BRACES = Pattern.compile(",(?![^{]*})");

    private final Environment environment;
    private final Limits limits;

    RouteReader(Environment environment, Limits limits) {
        this.environment = environment;
        this.limits = limits;
    }

    List<WebRoute> read() {
        List<WebRoute> routes = new ArrayList<>();
        for (Draft draft : drafts()) {
            WebRoute route = new WebRoute(
                    draft.name(),
                    paths(draft),
                    methods(draft),
                    policy(draft.name(), draft.property("limit"), mode(draft.property("mode"))));
            routes.forEach(earlier -> requireNoSharedPath(earlier, route));
            routes.add(route);
        }
        Property limit = new Property(
                OTHER_REQUESTS,
                Binder.get(environment).bind(OTHER_REQUESTS, String.class).orElse(""));
        if (!limit.value().isBlank()) {
            if (routes.stream().anyMatch(route -> route.name().equals(OTHER_REQUESTS_NAME))) {
                throw limit.invalid("It takes the name http, as a route does. Rename the route.");
            }
            Policy policy = policy(OTHER_REQUESTS_NAME, limit, TimeoutMode.INTERRUPT);
            routes.add(new WebRoute(OTHER_REQUESTS_NAME, List.of(), Set.of(), policy));
        }
        return routes;
    }

    private Collection<Draft> drafts() {
        Map<String, Draft> drafts = new TreeMap<>();
        for (NamedProperty property : NamedProperty.readAll(environment, ROUTES)) {
            Property text = new Property(ROUTES + "." + property.key(), property.value());
            Matcher key = KEY.matcher(property.key());
            if (!key.matches()) {
                throw text.invalid(
                        "A route has paths, methods, limit and mode, as in " + ROUTES + ".orders.paths=/orders/**.");
            }
            // An environment variable has neither the case nor the punctuation of the name in a file.
            String plain = key.group(1).toLowerCase(Locale.ROOT).replaceAll("[-_.]", "");
            List<Setting> known = drafts.computeIfAbsent(plain, unused -> new Draft(new ArrayList<>()))
                    .settings();
            Setting setting = new Setting(key.group(1), key.group(2).toLowerCase(Locale.ROOT), property);
            for (Setting other : known) {
                if (setting.isForAnotherRouteThan(other)) {
                    throw text.invalid("Properties cannot tell the routes " + other.route() + " and " + setting.route()
                            + " apart. Rename one of them.");
                }
            }
            known.add(setting);
        }
        return drafts.values();
    }

    private static List<PathPattern> paths(Draft draft) {
        Property property = draft.property("paths");
        List<PathPattern> patterns = new ArrayList<>();
        for (String path : property.items()) {
            if (path.matches("[A-Za-z]+(\\s+/|://).*")) {
                throw property.invalid("'" + path + "' is not a path. Write one such as /orders/**, without a method.");
            }
            try {
                patterns.add(PathPatternParser.defaultInstance.parse(path.startsWith("/") ? path : "/" + path));
            } catch (PatternParseException e) {
                throw property.invalid("'" + path + "' is not a path pattern: " + e.getMessage());
            }
        }
        if (patterns.isEmpty()) {
            throw property.invalid("The route " + draft.name() + " has no paths. Give it some, such as /orders/**.");
        }
        return patterns;
    }

    private static Set<String> methods(Draft draft) {
        Property property = draft.property("methods");
        Set<String> known = Stream.of(HttpMethod.values()).map(HttpMethod::name).collect(toSet());
        Set<String> methods = new TreeSet<>();
        for (String text : property.items()) {
            String method = text.toUpperCase(Locale.ROOT);
            if (!known.contains(method)) {
                throw property.invalid("'" + text + "' is not an HTTP method. Write some of " + new TreeSet<>(known)
                        + ", or leave the property out for all.");
            }
            methods.add(method);
        }
        return methods;
    }

    private Policy policy(String name, Property limit, TimeoutMode mode) {
        if (limit.value().isBlank() && !limits.setsLimit(name)) {
            throw limit.invalid("The route " + name + " has no limit. Give it one, such as 2s, or write none.");
        }
        Duration own;
        try {
            own = limit.value().isBlank() ? null : LimitText.parse(limit.value());
        } catch (IllegalArgumentException e) {
            throw limit.invalid("The limit " + e.getMessage());
        }
        Policy policy = limits.resolve(name, new Policy(own, null, mode, Policy.PROPERTY, false));
        // A mode from timer-wheel.timeouts is held to the same rule.
        return policy.with(mode(
                new Property("timer-wheel.timeouts.mode." + name, policy.mode().name())));
    }

    private static TimeoutMode mode(Property property) {
        return switch (property.value().strip().toLowerCase(Locale.ROOT)) {
            case "", "interrupt" -> TimeoutMode.INTERRUPT;
            case "cooperative" -> TimeoutMode.COOPERATIVE;
            case "abandon" ->
                throw property.invalid("A request cannot be abandoned, since its handler holds the response. "
                        + "Write interrupt or cooperative, or put the mode on a method that the handler calls.");
            default -> throw property.invalid("There is no such mode. Write interrupt or cooperative.");
        };
    }

    private static void requireNoSharedPath(WebRoute one, WebRoute other) {
        boolean sameMethods =
                one.methods().equals(other.methods()) || !Collections.disjoint(one.methods(), other.methods());
        for (PathPattern path : other.paths()) {
            if (sameMethods
                    && one.paths().stream()
                            .anyMatch(known -> WebRoute.shape(known).equals(WebRoute.shape(path)))) {
                Property paths = new Property(ROUTES + "." + other.name() + ".paths", path.getPatternString());
                throw paths.invalid(
                        "The routes " + one.name() + " and " + other.name() + " have this path for the same method. "
                                + "Take it from one of them, or give them different methods.");
            }
        }
    }

    /** A property as an error names it. Its value is empty if it is not set. */
    private record Property(String name, String value) {

        List<String> items() {
            return COMMA_OUTSIDE_BRACES
                    .splitAsStream(value)
                    .map(String::strip)
                    .filter(item -> !item.isEmpty())
                    .toList();
        }

        RuntimeException invalid(String reason) {
            return new InvalidConfigurationPropertyValueException(name, value, reason);
        }
    }

    /** One property of a route, or one element of a list. */
    private record Setting(String route, String field, NamedProperty property) {

        /** So placeOrder may override place-order from another file, but v11 is not merged into v1-1. */
        boolean isForAnotherRouteThan(Setting other) {
            boolean bothDefine = field.equals("paths")
                    && other.field.equals("paths")
                    && !property.variable()
                    && !other.property.variable();
            return (bothDefine || property.source().equals(other.property.source())) && !words().equals(other.words());
        }

        private String words() {
            return route.replaceAll("(?<=\\p{Ll})(?=\\p{Lu})|_", "-").toLowerCase(Locale.ROOT);
        }
    }

    /** @param settings highest precedence first */
    private record Draft(List<Setting> settings) {

        /** The spelling of the last source, which is a file sooner than an environment variable. */
        String name() {
            return settings.get(settings.size() - 1).route();
        }

        /** As elsewhere in Boot, a list comes whole from the first source that has it. */
        Property property(String field) {
            List<NamedProperty> all = settings.stream()
                    .filter(setting -> setting.field().equals(field))
                    .map(Setting::property)
                    .toList();
            return new Property(
                    ROUTES + "." + name() + "." + field,
                    all.stream()
                            .filter(each -> each.source().equals(all.get(0).source()))
                            .map(NamedProperty::value)
                            .collect(joining(",")));
        }
    }
}
