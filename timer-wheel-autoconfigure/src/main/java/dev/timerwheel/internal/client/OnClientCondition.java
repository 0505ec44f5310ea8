package dev.timerwheel.internal.client;

import org.springframework.boot.autoconfigure.condition.ConditionOutcome;
import org.springframework.boot.autoconfigure.condition.SpringBootCondition;
import org.springframework.context.annotation.ConditionContext;
import org.springframework.core.type.AnnotatedTypeMetadata;

/** The condition behind {@link ConditionalOnClient}. */
final class OnClientCondition extends SpringBootCondition {

    @Override
    public ConditionOutcome getMatchOutcome(ConditionContext context, AnnotatedTypeMetadata metadata) {
        ClientKind kind =
                metadata.getAnnotations().get(ConditionalOnClient.class).getEnum("value", ClientKind.class);
        boolean on = ClientSwitch.of(context.getEnvironment()).isOn(kind);
        return new ConditionOutcome(on, "timer-wheel.clients is " + (on ? "on" : "off") + " for " + kind.label());
    }
}
