package dev.timerwheel.internal.limits;

import dev.timerwheel.internal.call.CallSite;
import dev.timerwheel.internal.call.Policy;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.springframework.util.function.SingletonSupplier;

/** The limit of one method or route, from {@link Limits#declare}. Several may share a name. Thread-safe. */
public final class DeclaredLimit {

    final Consumer<Policy> check;

    private final String name;

    /** Found on first use, since the wheel may depend on the method's bean. A fallback knows its timeouts by the site. */
    private final SingletonSupplier<CallSite> site;

    private volatile Policy configured; // written by a refresh

    DeclaredLimit(String name, Policy configured, Consumer<Policy> check, Supplier<CallSite> site) {
        this.name = name;
        this.configured = configured;
        this.check = check;
        this.site = SingletonSupplier.of(site);
    }

    public String name() {
        return name;
    }

    public CallSite site() {
        return site.obtain();
    }

    /** Returns the policy for a call that starts now. */
    public Policy policy() {
        return site().policy(configured);
    }

    /** Returns what the declaration and the properties say, before report-only and an operator's override. */
    public Policy configured() {
        return configured;
    }

    /** Takes what a refresh has read, for the calls that start from now on. If the check throws, nothing changes. */
    public void change(Policy next) {
        Policy old = configured;
        if (!next.equals(old)) {
            check.accept(next);
            configured = next;
            publish();
            Limits.LOG.info("A refresh changed the limit of " + name + " from " + LimitText.format(old) + " to "
                    + LimitText.format(next) + ".");
        }
    }

    /** Shows the limit in the endpoint and the meters. */
    void publish() {
        Objects.requireNonNull(site().stats()).declare(configured);
    }
}
