package dev.timerwheel.internal.durable;

import dev.timerwheel.internal.LogLine;
import dev.timerwheel.internal.endpoint.Refusal;
import dev.timerwheel.internal.endpoint.TimerWheelEndpoint;
import dev.timerwheel.internal.endpoint.TimerWheelWebExtension;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.springframework.boot.actuate.endpoint.Access;
import org.springframework.boot.actuate.endpoint.OperationResponseBody;
import org.springframework.boot.actuate.endpoint.SecurityContext;
import org.springframework.boot.actuate.endpoint.annotation.DeleteOperation;
import org.springframework.boot.actuate.endpoint.annotation.ReadOperation;
import org.springframework.boot.actuate.endpoint.annotation.Selector;
import org.springframework.boot.actuate.endpoint.annotation.WriteOperation;
import org.springframework.boot.actuate.endpoint.web.WebEndpointResponse;
import org.springframework.boot.actuate.endpoint.web.annotation.WebEndpoint;
import org.springframework.dao.DataAccessException;
import org.springframework.lang.Nullable;

/**
 * Internal. The endpoint {@code durabletimers}. It is apart from the main one because keys may be personal data.
 *
 * <p>A name that no path can carry is given as {@code -} with the parameter {@code named}. An optional parameter has
 * Spring's {@code Nullable}, the only mark that both Boot lines know.
 */
@WebEndpoint(id = DurableTimersEndpoint.ID, defaultAccess = Access.NONE)
public final class DurableTimersEndpoint {

    public static final String ID = "durabletimers";

    private static final Log LOG = LogFactory.getLog(DurableTimersEndpoint.class);

    private final DurableRuntime runtime;

    public DurableTimersEndpoint(DurableRuntime runtime) {
        this.runtime = runtime;
    }

    @ReadOperation
    public WebEndpointResponse<Map<String, Object>> timers(
            @Selector(match = Selector.Match.ALL_REMAINING) String[] name,
            @Nullable String named,
            @Nullable String key) {
        return respond(name, named, key, names -> {
            List<?> timers = runtime.queries().list(names, key, runtime.clock().instant());
            if (timers.isEmpty() && key == null && !runtime.methods().containsKey(names.get(0))) {
                throw new Refusal(Refusal.NOT_FOUND, "No method or stored timer has the name '" + names.get(0) + "'.");
            }
            return Map.of("timers", TimerWheelEndpoint.plain(timers));
        });
    }

    /** {@code failing} is taken as text, so that a bad value gets our message and not that of a converter. */
    @WriteOperation
    public WebEndpointResponse<Map<String, Object>> runNow(
            SecurityContext security,
            @Selector(match = Selector.Match.ALL_REMAINING) String[] name,
            @Nullable String named,
            @Nullable String key,
            @Nullable String failing) {
        String user = TimerWheelWebExtension.userOf(security);
        return respond(name, named, key, names -> {
            if (key == null ? !"true".equals(failing) : failing != null && !failing.equals("false")) {
                throw new Refusal(Refusal.BAD_REQUEST, "Send either {\"key\": \"123\"} or {\"failing\": true}.");
            }
            Instant now = runtime.clock().instant();
            int due = runtime.queries().runNow(names, key, now);
            if (due == 0 && key != null) {
                throw runtime.queries().list(names, key, now).isEmpty()
                        ? notFound(names, key)
                        : new Refusal(Refusal.CONFLICT, "The timer '" + key + "' is running already.");
            }
            if (runtime.methods().containsKey(names.get(0))) {
                runtime.wake(new ClaimLane.Due(names.get(0), false, Micros.FIRST));
                runtime.wake(new ClaimLane.Due(names.get(0), true, Micros.FIRST));
            }
            String what = key == null ? due + " failing timers" : "the timer '" + key + "'";
            changed(user + " has made " + what + " due now", names);
            return Map.of("due", due);
        });
    }

    @DeleteOperation
    public WebEndpointResponse<Map<String, Object>> cancel(
            SecurityContext security,
            @Selector(match = Selector.Match.ALL_REMAINING) String[] name,
            @Nullable String named,
            @Nullable String key) {
        String user = TimerWheelWebExtension.userOf(security);
        return respond(name, named, key, names -> {
            if (key == null) {
                throw new Refusal(Refusal.BAD_REQUEST, "Say which timer to cancel, as in ?key=123.");
            }
            TimerTable.Cancellation found = runtime.table().cancel(names, key);
            if (found == TimerTable.Cancellation.NOT_FOUND) {
                throw notFound(names, key);
            }
            changed(user + " has cancelled the timer '" + key + "'", names);
            return Map.of("running", found == TimerTable.Cancellation.RUNNING);
        });
    }

    private void changed(String what, List<String> names) {
        LOG.info(LogLine.of("Durable timers named " + names.get(0) + ": " + what));
        runtime.invalidateCounts();
    }

    private static Refusal notFound(List<String> names, String key) {
        return new Refusal(Refusal.NOT_FOUND, "No timer named '" + names.get(0) + "' has the key '" + key + "'.");
    }

    private WebEndpointResponse<Map<String, Object>> respond(
            String[] path,
            @Nullable String named,
            @Nullable String key,
            Function<List<String>, Map<String, Object>> operation) {
        String name = named != null && List.of(path).equals(List.of("-")) ? named : String.join("/", path);
        return TimerWheelWebExtension.respond(() -> {
            if (!TimerMethod.NAME.matcher(name).matches()) {
                throw new Refusal(Refusal.BAD_REQUEST, "End the path with a timer's name. " + TimerMethod.NAME_ADVICE);
            }
            if (!runtime.turnedOn.isDone()) {
                throw new Refusal(Refusal.NOT_FOUND, "This application does not use durable timers.");
            }
            TimerMethod method = runtime.methods().get(name);
            List<String> names = method == null ? List.of(name) : method.names();
            try {
                Optional.ofNullable(key).ifPresent(KeyedTimers::checkKey);
                // The request's own thread may be a tenant's.
                return OperationResponseBody.of(DurableThreads.await(
                        DurableThreads.start(() -> operation.apply(names)), Database.LONG_TIMEOUT));
            } catch (IllegalArgumentException e) {
                throw new Refusal(Refusal.BAD_REQUEST, "The " + e.getMessage() + ".");
            } catch (DataAccessException | IllegalStateException e) {
                throw new Refusal(Refusal.UNAVAILABLE, DurableRuntime.describe(e));
            }
        });
    }
}
