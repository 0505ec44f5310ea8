package dev.timerwheel.http;

import dev.timerwheel.internal.client.BudgetHeader;
import dev.timerwheel.internal.client.http.DeadlineRequestFactory;
import java.util.Objects;
import org.springframework.http.client.ClientHttpRequestFactory;

/** For a {@code RestClient} or {@code RestTemplate} that is no bean, and was not built by one of Boot's builders. */
public final class DeadlineHttp {

    private DeadlineHttp() {}

    /**
     * Returns a factory whose requests end at the current deadline and carry the budget, as those of a wired client do.
     * The given factory keeps its settings. Wrapping it twice, or beside the automatic wiring, does no harm.
     *
     * <p>The properties under {@code timer-wheel.web} are those of the application whose limit the request runs in.
     */
    public static ClientHttpRequestFactory wrap(ClientHttpRequestFactory factory) {
        return DeadlineRequestFactory.around(Objects.requireNonNull(factory, "factory"), BudgetHeader::ofCurrentLimit);
    }
}
