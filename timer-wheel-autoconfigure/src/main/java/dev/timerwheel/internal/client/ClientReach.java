package dev.timerwheel.internal.client;

import static java.util.stream.Collectors.joining;

import java.util.Comparator;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;

/** Internal. Tells which of the application's clients a deadline reaches, so that the switch is never silently off. */
public final class ClientReach {

    private static final Log LOG = LogFactory.getLog(ClientReach.class);

    private final ClientSwitch clientSwitch;
    private final Supplier<Stream<ClientSurvey>> surveys;

    public ClientReach(ClientSwitch clientSwitch, Supplier<Stream<ClientSurvey>> surveys) {
        this.clientSwitch = clientSwitch;
        this.surveys = surveys;
    }

    /**
     * An entry of the endpoint's {@code clients}.
     *
     * @param reason why it is not reached, or what it falls short of although it is
     */
    public record Entry(
            String kind,
            String bean,
            boolean reached,
            @Nullable String reason) {}

    public List<Entry> entries() {
        return byKind().flatMap(this::entries).toList();
    }

    /** Warns of the clients that are left out only because nobody has decided. For an application that has a limit. */
    public void warnIfUndecided() {
        String beans = byKind().filter(survey -> clientSwitch.isUndecided(survey.kind()))
                .flatMap(this::entries)
                .map(entry -> entry.bean() + " (" + entry.kind() + ")")
                .collect(joining(", "));
        if (!beans.isEmpty()) {
            LOG.warn("This application has time limits, but a call can outlast its limit while it waits for: " + beans
                    + ". To have the deadline reach them, add the line timer-wheel.clients.enabled=true."
                    + " To leave them as they are and silence this warning, set it to false");
        }
    }

    private Stream<ClientSurvey> byKind() {
        return surveys.get().sorted(Comparator.comparing(ClientSurvey::kind));
    }

    private Stream<Entry> entries(ClientSurvey survey) {
        String whyOff = clientSwitch.whyOff(survey.kind());
        return survey.clients().stream()
                .map(client -> new Entry(
                        survey.kind().label(),
                        client.bean(),
                        whyOff == null,
                        whyOff == null ? client.shortfall() : whyOff));
    }
}
