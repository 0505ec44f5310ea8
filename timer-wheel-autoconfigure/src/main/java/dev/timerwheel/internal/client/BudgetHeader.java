package dev.timerwheel.internal.client;

import java.math.BigInteger;
import java.net.InetAddress;
import java.net.URI;
import java.net.UnknownHostException;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.regex.Pattern;
import org.springframework.boot.context.properties.bind.Bindable;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.core.env.Environment;
import org.springframework.util.PatternMatchUtils;

/**
 * Tells a server how many whole milliseconds are left, unless it may be a stranger's. A host is judged by its name or
 * address alone, with no look-up.
 *
 * @param sendTo the patterns of {@code timer-wheel.web.send-to}, in lower case
 */
public record BudgetHeader(String name, boolean enabled, List<String> sendTo) {

    public static final BudgetHeader DEFAULT = new BudgetHeader("X-Request-Timeout-Ms", true, List.of());

    /** A stream that has only an idle limit has centuries left, which is no budget. */
    private static final Duration LONGEST = Duration.ofDays(365);

    private static final Pattern DIGITS = Pattern.compile("[0-9]+");
    private static final Pattern HOST_PATTERN = Pattern.compile("[\\w*][\\w*.-]*|\\[[0-9a-f:.]+]");
    private static final Pattern USER_OR_PORT = Pattern.compile("^.*@|:[0-9]*$");
    private static final String OCTET = "(25[0-5]|(2[0-4]|1\\d|[1-9])?\\d)";
    private static final Pattern ADDRESS = Pattern.compile("(" + OCTET + "\\.){3}" + OCTET + "|\\[.*]");

    /** A name with no dot is no number, since resolvers read 134744072 as an address. */
    private static final Pattern PRIVATE_NAME =
            Pattern.compile("(?!(\\d+|0x[0-9a-f]+)$)[^.]+|(.+\\.(local|internal|svc)|(.+\\.)?localhost)\\.?");

    /** Reads the environment, since post-processors are made before the beans that hold properties. */
    public static BudgetHeader of(Environment environment) {
        Binder binder = Binder.get(environment);
        return new BudgetHeader(
                list(binder, "header").stream().findFirst().orElse(DEFAULT.name),
                binder.bind("timer-wheel.web.send-header", Boolean.class).orElse(true),
                list(binder, "send-to").stream().map(BudgetHeader::hostPattern).toList());
    }

    /** Returns the value to send, if any. A smaller one among those that the request has been given stays. */
    public Optional<String> valueFor(URI target, Duration left, Collection<String> given) {
        if (left.compareTo(LONGEST) > 0 || !mayBeTold(target)) {
            return Optional.empty();
        }
        return Optional.of(given.stream()
                .filter(DIGITS.asMatchPredicate())
                .map(BigInteger::new)
                .reduce(BigInteger.valueOf(left.toMillis()), BigInteger::min)
                .toString());
    }

    public boolean mayBeTold(URI target) {
        // URI.getHost() is null for a name with an underscore, as Docker Compose makes them.
        String authority = target.getRawAuthority();
        if (!enabled || authority == null) {
            return enabled;
        }
        String host = USER_OR_PORT.matcher(authority).replaceAll("").toLowerCase(Locale.ROOT);
        return isPrivate(host) || sendTo.stream().anyMatch(p -> PatternMatchUtils.simpleMatch(p, withoutRootDot(host)));
    }

    private static boolean isPrivate(String host) {
        if (!ADDRESS.matcher(host).matches()) {
            return PRIVATE_NAME.matcher(host).matches();
        }
        try {
            InetAddress address = InetAddress.getByName(host); // a literal is only parsed
            boolean uniqueLocal = address.getAddress().length == 16 && (address.getAddress()[0] & 0xfe) == 0xfc;
            return uniqueLocal
                    || address.isLoopbackAddress()
                    || address.isSiteLocalAddress()
                    || address.isLinkLocalAddress();
        } catch (UnknownHostException malformed) {
            return false;
        }
    }

    private static String hostPattern(String given) {
        String pattern = withoutRootDot(given.toLowerCase(Locale.ROOT));
        if (!HOST_PATTERN.matcher(pattern).matches()) {
            throw new IllegalArgumentException("timer-wheel.web.send-to has '" + given + "', which is no host pattern."
                    + " Write one such as api.acme.com, *.acme.com, 100.64.* or *, with no scheme, port or path");
        }
        return pattern;
    }

    private static String withoutRootDot(String host) {
        return host.endsWith(".") ? host.substring(0, host.length() - 1) : host;
    }

    private static List<String> list(Binder binder, String property) {
        return binder.bind("timer-wheel.web." + property, Bindable.listOf(String.class)).orElse(List.of()).stream()
                .map(String::strip)
                .filter(value -> !value.isEmpty())
                .toList();
    }
}
