package dev.timerwheel.internal.client;

import dev.timerwheel.TimerWheel;
import dev.timerwheel.internal.WheelInternals;
import dev.timerwheel.internal.call.Call;
import dev.timerwheel.internal.call.CallStack;
import dev.timerwheel.internal.call.Guard;
import java.math.BigInteger;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.time.Duration;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.WeakHashMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.springframework.boot.context.properties.bind.Bindable;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.core.env.Environment;
import org.springframework.util.ConcurrentLruCache;
import org.springframework.util.PatternMatchUtils;

/**
 * Tells a server how many whole milliseconds are left, unless it may be a stranger's. A host is judged by its name or
 * address alone, with no look-up.
 *
 * @param sendTo the patterns of {@code timer-wheel.web.send-to}, in lower case
 */
public record BudgetHeader(String name, boolean enabled, List<String> sendTo) {

    private static final BudgetHeader DEFAULT = new BudgetHeader("X-Request-Timeout-Ms", true, List.of());

    /** For a request that was not told the budget: a header that the application has set itself is left alone. */
    public static final BudgetHeader NONE = new BudgetHeader(DEFAULT.name, false, List.of());

    private static final Map<Guard, BudgetHeader> OF_WHEELS = Collections.synchronizedMap(new WeakHashMap<>());

    /** A stream that has only an idle limit has centuries left, which is no budget. */
    private static final Duration LONGEST = Duration.ofDays(365);

    private static final Pattern DIGITS = Pattern.compile("[0-9]+");
    private static final Pattern HOST_PATTERN = Pattern.compile("[\\w*][\\w*.-]*|\\[[0-9a-f:.]+]");
    private static final String OCTET = "(25[0-5]|(2[0-4]|1\\d|[1-9])?\\d)";
    private static final Pattern ADDRESS = Pattern.compile("(" + OCTET + "\\.){3}" + OCTET + "|\\[.*]");

    /** {@code URI} has no host for a name with an underscore, as Docker Compose makes them. */
    private static final Pattern HOST_OF_URL = Pattern.compile("(?:\\w+:)?//(?:[^/?#]*@)?(\\[[^]]*]|[^:/?#]*)");

    /** A name with no dot is no number, since resolvers read 134744072 as an address. */
    private static final Pattern PRIVATE_NAME =
            Pattern.compile("(?!(\\d+|0x[0-9a-f]+)$)[^.]+|(.+\\.(local|internal|svc)|(.+\\.)?localhost)\\.?");

    /** By the start of a URL, up to its path. Judging each request anew would add 5% to a call on loopback. */
    private static final ConcurrentLruCache<String, Optional<String>> PUBLIC_HOSTS =
            new ConcurrentLruCache<>(256, BudgetHeader::publicHost);

    /** Reads the environment, since post-processors are made before the beans that hold properties. */
    public static BudgetHeader of(Environment environment) {
        Binder binder = Binder.get(environment);
        return new BudgetHeader(
                list(binder, "header").stream().findFirst().orElse(DEFAULT.name),
                binder.bind("timer-wheel.web.send-header", Boolean.class).orElse(true),
                list(binder, "send-to").stream().map(BudgetHeader::hostPattern).toList());
    }

    /** Returns the header of the application whose limit this thread is in, for a client that no application wired. */
    public static BudgetHeader ofCurrentLimit() {
        Call call = CallStack.current();
        return call == null ? NONE : OF_WHEELS.getOrDefault(call.guard(), DEFAULT);
    }

    /** Makes this the header of {@link #ofCurrentLimit} under the limits of a wheel. */
    public BudgetHeader useFor(TimerWheel wheel) {
        OF_WHEELS.put(WheelInternals.of(wheel).guard(), this);
        return this;
    }

    /** Returns the value to send, if any. A smaller one among those that the request has been given stays. */
    public Optional<String> valueFor(String url, Duration left, Collection<String> given) {
        if (left.compareTo(LONGEST) > 0 || !enabled || isWithheldFrom(url)) {
            return Optional.empty();
        }
        long millis = left.toMillis();
        for (String value : given) {
            if (DIGITS.matcher(value).matches()) {
                millis = new BigInteger(value).min(BigInteger.valueOf(millis)).longValue();
            }
        }
        return Optional.of(Long.toString(millis));
    }

    /** Returns whether a request that carries the budget must lose it when it is redirected to this URL. */
    public boolean isWithheldFrom(String url) {
        if (!enabled) {
            return false;
        }
        int path = url.indexOf('/', url.indexOf("//") + 2);
        Optional<String> host = PUBLIC_HOSTS.get(path < 0 ? url : url.substring(0, path));
        return host.isPresent() && !PatternMatchUtils.simpleMatch(sendTo.toArray(String[]::new), host.get());
    }

    private static Optional<String> publicHost(String url) {
        Matcher parts = HOST_OF_URL.matcher(url);
        String host = parts.lookingAt() ? parts.group(1).toLowerCase(Locale.ROOT) : null;
        return host == null || isPrivate(host) ? Optional.empty() : Optional.of(withoutRootDot(host));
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
