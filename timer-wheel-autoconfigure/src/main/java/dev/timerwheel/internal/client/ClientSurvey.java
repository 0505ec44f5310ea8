package dev.timerwheel.internal.client;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** Internal. Finds the application's clients of one kind. It is a bean whether or not that kind is switched on. */
public interface ClientSurvey {

    ClientKind kind();

    /** Lists the clients. It creates no lazy bean, and is first asked once the singletons exist. */
    List<Client> clients();

    /**
     * One client, as it is if its kind is switched on.
     *
     * @param shortfall which rule it cannot meet even then, or null if it meets all
     */
    record Client(String bean, @Nullable String shortfall) {}
}
