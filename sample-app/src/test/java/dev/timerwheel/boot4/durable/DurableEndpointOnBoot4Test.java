package dev.timerwheel.boot4.durable;

import dev.timerwheel.internal.durable.DurableEndpointContract;
import org.junit.jupiter.api.Tag;

@Tag("slow")
class DurableEndpointOnBoot4Test extends DurableEndpointContract {}
