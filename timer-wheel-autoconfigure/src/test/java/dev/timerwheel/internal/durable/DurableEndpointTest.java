package dev.timerwheel.internal.durable;

import org.junit.jupiter.api.Tag;

@Tag("slow")
class DurableEndpointTest extends DurableEndpointContract {}
