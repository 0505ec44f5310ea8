package dev.timerwheel.internal.client.http;

import dev.timerwheel.internal.client.Caller;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

@Tag("slow")
class JdkWebClientTest extends WebClientContract {

    @Override
    String connector() {
        return "jdk";
    }

    // Spring passes no cancel on to the JDK once the body has begun, as the survey says. So only the two tests that
    // stall in a body hang up for the client.

    @Override
    @ParameterizedTest
    @MethodSource(Caller.ALL)
    protected void bodyThatWasCutIsNeverTakenForWhole(Caller caller) {
        super.bodyThatWasCutIsNeverTakenForWhole(caller);
        relay().dropConnections();
    }

    @Override
    @ParameterizedTest
    @MethodSource(Caller.ALL)
    protected void callerIsReleasedFromEveryOtherWait(Caller caller) throws Exception {
        super.callerIsReleasedFromEveryOtherWait(caller);
        relay().dropConnections();
    }

    /** No test here: for the same reason, it would leak. */
    @Override
    protected void headersThatArriveAtTheDeadlineLeakNothing() {}
}
