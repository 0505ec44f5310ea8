package dev.timerwheel.internal.client;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** A bean that lists the clients of a kind that is switched on. A {@link ClientAdapter} is one already. */
public interface ClientSurvey {

    ClientKind kind();

    /** Lists the clients, and not the beans that use them. It creates no lazy bean. */
    List<Client> clients();

    /** One client. Its shortfall is why it is not reached, or which rule it cannot meet although it is. */
    record Client(String bean, boolean reached, @Nullable String shortfall) {

        /** A client that is reached. */
        public Client(String bean, @Nullable String shortfall) {
            this(bean, true, shortfall);
        }
    }
}
